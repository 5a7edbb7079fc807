int32 id                 # stays the same while the coalition lasts
float32 x                # [m] the centre, from the table's x
float32 y                # [m] the centre, from the table's y
uint16 weight            # its robots on the roster; from a sketch, its share of about 60000
uint16 anchor            # the place of a robot that joins it in any case; 65535 from a sketch
