# What a robot can do for a team, and what it is doing.
float64 goal_x           # [m] in the shared frame, if has_goal
float64 goal_y           # [m]
uint32 skills            # a bit for each skill that the orders name, in alphabetical order
bool available
bool drives              # its goals are on
bool settling            # the fleet is still booting, so its team is not yet one to keep
bool has_goal
