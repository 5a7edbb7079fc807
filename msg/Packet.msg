# All that one robot tells its neighbours in one step. Format 2.

uint8 QUICK_SKETCH=0     # neighbours are ever new, and the table comes from a few steps of averaging
uint8 SETTLED_SKETCH=1   # links last but a roster is not allowed, so averaging goes on to its end
uint8 ROSTER=2           # robots relay their entries, and the table comes from those

uint32 settings          # digest of the format and of the settings that a fleet must share
uint32 priority          # the sender's, drawn at random when it booted
uint32 sequence          # counts the sender's packets since then, from 0
uint32 round             # wraps round at 2^32
uint32 leader            # the lowest priority heard of in this round
uint8 plan               # that leader's: one of the above
bool moved               # some robot's blurred point has changed since its last table
uint64 roster_digest     # the sum of 2^32 - priority over the sender's roster
uint64 table_digest      # that of the roster behind the leader's table, or 0 if the sender has none
uint32 asked             # the priority of the neighbour that should answer first, else the sender's
string<=64 sender        # the robot's id

Entry[<=1] entry         # the sender's own, in its first packet of the round
Entry[<=44] relayed      # from the sender's roster
Pages[<=1] pages         # a request for more of them
Sketch[<=1] sketch       # the sender's estimate, while it averages
Table[<=1] table         # the leader's
