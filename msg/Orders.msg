# Orders for a running fleet. Any one robot that hears them passes them on.
int32 UNSET=0
int32 AUTO=-1

uint32 id                      # optional: robots take one id only once, and name it in receipts
bool amend                     # keep the fleet's orders, but for clusters, hold, reform and send

int32 clusters                 # the number of coalitions, or one of the above
bool equal_sizes
Need[] needs                   # of every coalition
bool hold
Task[] tasks                   # most important first
Task[<=1] tasks_from_gold      # its robots and needs are those of a task at each of GOLD's clusters

bool reform                    # form all teams afresh, once
string send                    # a coalition's id or a task's name, which goes to send_to
geometry_msgs/Point send_to    # [m] in the shared frame
