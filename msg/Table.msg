# The coalitions that the leader proposes. A place is a robot's index on the roster, counted from
# the lowest priority.

float64 x                # [m] in the shared frame: the point that the rows' centres are offsets from
float64 y                # [m]
float32 reach            # [m] the groups of a sketch lie this close to a centre; 0 from a roster
TableRow[] rows
TableMember[] members    # robots that join a given row, although another centre may be nearer
