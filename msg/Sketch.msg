# An Accelerated-LVP estimate of the fleet's mean measurement: all cosines, then all sines.

float32 samples          # [1..1e6] it is as precise as the mean of so many measurements
int8[] values            # [1/127]
float32[] floats         # [-1..1] in place of values, with preset paper
