# The coalitions that one robot proposes to the fleet.

float32[2] reach        # [arena sides] the groups lie this close to a centre, and so do the strays
int32 next_id           # the id that the next new coalition will get
TableRow[] rows
