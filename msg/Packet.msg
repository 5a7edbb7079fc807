# All that one robot tells its neighbours in one step. Format 1.
# Lengths are in arena sides: measured from the arena's (XMIN, YMIN) corner in the shared frame,
# and divided by its longer side.

uint32 settings         # digest of the format and of the settings that a fleet must share
uint32 boot             # random, drawn when the sender started
uint32 sequence         # counts the sender's packets since then
uint32 round            # wraps round at 2^32
uint32 ticket           # the lowest heard in this round; its owner proposes the table
uint16 hops             # [links] from that ticket's owner to the sender
uint16 depth            # [links] the most hops heard of for that ticket
string<=64 sender       # the robot's id
Sketch[<=1] sketch      # present while the sender averages or gathers
Table[<=1] table        # present once the sender holds the table of that ticket's owner
