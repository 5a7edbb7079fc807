# The coalition that one robot has joined, and how far to trust that.

uint8 NO_POSE=0              # the robot has no pose or no arena yet
uint8 ALONE=1                # it hears no one
uint8 OWN=2                  # from its own decode: ids need not match those of other robots
uint8 AGREED=3               # from a current table of the fleet, which counts this robot

std_msgs/Header header       # frame_id is the shared frame
string robot_id
uint8 status
int32 id                     # -1 when there is none; stays the same while the coalition lasts
geometry_msgs/Point centre   # [m]
float32 share                # [0..1] the part of the fleet in this coalition
uint32 round                 # that gave the table
bool outside_arena           # the robot counts as if it stood on the arena's edge
string task                  # the name of the coalition's task, if it has one
