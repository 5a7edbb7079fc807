# The robots whose claims name this robot's coalition, itself included.

std_msgs/Header header
int32 coalition
string[] robot_ids
