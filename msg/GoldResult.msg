# The fleet's k clusters, largest first, of rows with d columns. Matrices are row by row.
# Every array is empty while the aggregator holds no summary.

std_msgs/Header header   # frame_id is the shared frame
uint8 format 1
string[] client_ids      # whose summaries were used
bool clusters_given      # false if k was found
int32[] ids              # k: an id stays the same while its cluster lasts
string[] columns         # d names
uint64[] counts          # k: summarised rows in each cluster
float64[] centres        # k x d, in the columns' units
float64[] deviations     # k x d standard deviations, likewise

# The rule that labels a row, as csclust_ros.gold.Model describes it.
float64[] origin
float64[] factors
float64[] axes
float64[] means
float64[] covariances
float64[] leaves
uint16[] clusters        # for each leaf, its cluster's place in ids
uint16[] levels          # levels x leaves: the hierarchy, from fine to coarse

GoldIds memory
