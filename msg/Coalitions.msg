# The whole table that one robot acts on. Each array but the last has an entry for each coalition.

std_msgs/Header header          # frame_id is the shared frame
uint8 status                    # as in Coalition
uint32 round
int32[] ids
geometry_msgs/Point[] centres   # [m]
float32[] shares                # [0..1]
string[] tasks                  # each one's task, or empty
string[] unstaffed              # the names of the tasks that have no team
