# An estimate of the fleet's mean measurement: all cosines, then all sines. Its length says what
# it holds:
#   4             the sender's own measurement, at the lowest frequency of each axis. The other
#                 frequencies follow from these, and so does the sender's blurred position
#   12            the six lowest frequencies, in a round that only checks the last table
#   sketch_size   all of it

float32 scale           # [0..1/127] multiply the values by this
float32 weight          # [robots] above 0, what a partial mean counts for. Otherwise this is an
                        # Accelerated-LVP estimate, which also speaks for -weight silent neighbours
int8[] values
float32[] floats        # [-1..1] in place of values, with preset paper
