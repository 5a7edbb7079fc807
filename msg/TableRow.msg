int32 id                # stays the same while the coalition lasts
float32 x               # [arena sides] the centre, from the arena's XMIN
float32 y               # [arena sides] the centre, from the arena's YMIN
float32 share           # [0..1] the estimated part of the fleet in this coalition
