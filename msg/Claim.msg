# The place that a robot means to drive to. Sent only while its goals are on.

string<=64 sender
uint32 settings          # as in Packet
int32 coalition
float64 x                # [m] in the shared frame
float64 y                # [m]
