# A robot's team. It is empty if the robot is in none, or if the fleet has over 128 robots and no
# orders.
std_msgs/Header header
int32 coalition
string[] robot_ids       # the robot's own included
string leader            # one of them, and the same for all
