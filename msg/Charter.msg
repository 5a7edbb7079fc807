# The settings behind a sender's packets: what a listener needs to read them. Format 1.

string sender
uint32 settings          # the digest in its packets
string fleet
string frame
float64[4] arena         # [m] XMIN YMIN XMAX YMAX in that frame
uint32 clusters          # 0 is auto
float64 min_separation   # [m] -1 is auto
string preset
uint32 sketch_size
bool agreement
float64 blur             # [m] may differ between robots
