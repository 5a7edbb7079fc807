# All that a GOLD client sends: m small groups of its rows, which have d columns.
# With no counts, it withdraws the client's last summary.

std_msgs/Header header   # frame_id is the shared frame
uint8 format 1
string<=64 client_id
uint32 boot              # random, drawn when the client started
uint32 sequence          # counts its summaries since then
string[] columns         # d names
bool[] metric            # d: whether the column is one of those that share a unit
uint32[] counts          # m: rows in each group
float64[] means          # m x d, row by row, in the columns' units
float64[] variances      # m x d, likewise
