# Where each cluster id was last seen. Clients hold it for an aggregator that restarts.

uint8 format 1
uint32 boot              # random, drawn when the aggregator started
uint32 revision          # counts results, across restarts
int32 next_id            # of the next cluster to appear
uint32 live              # the first this many ids are in use; the others may return
int32[] ids
string[] columns         # d names
float64[] centres        # ids x d, row by row, in the columns' units
float64[] deviations     # ids x d, likewise
