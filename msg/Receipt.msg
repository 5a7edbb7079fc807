# What has become of orders that a robot heard on the orders topic.
uint8 REFUSED=0          # nothing has changed
uint8 TAKEN=1
uint8 ACTING=2           # the robot holds a table that was made under them

string robot_id
uint32 id                # of the orders
uint8 state
string[] remarks         # why they were refused, or what the fleet lacks to meet them
