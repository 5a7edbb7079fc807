# An estimate of the fleet's mean measurement: all cosines, then all sines.

float32 scale           # [0..1/127] multiply the values by this
float32 weight          # [robots] 0 for an Accelerated-LVP estimate, else what a partial mean counts for
int8[] values           # sketch_size of them
