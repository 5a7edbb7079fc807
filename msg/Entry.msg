# One robot's line in the roster. It does not change within a round.

float64 x                # [m] the blurred point, in the shared frame
float64 y                # [m]
uint32 priority
int32 coalition          # in the last table that the robot accepted, or -1
