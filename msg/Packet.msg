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
uint64 stamp             # of the sender's orders: 0 for none, and higher for newer ones
uint32 asked             # the priority of the neighbour that should answer first, else the sender's
string<=64 sender        # the robot's id

Entry[<=1] entry         # the sender's own, in its first packet of the round
Entry[<=43] relayed      # from the sender's roster
Duty[<=43] duties        # of each of those entries, unless all are available and have nothing else
string<=64[<=43] names   # of each relayed entry, under orders or in a fleet of up to 128
Pages[<=1] pages         # a request for more of them
Sketch[<=1] sketch       # the sender's estimate, while it averages
Part[<=1] part           # of the leader's table, or of the sender's orders
