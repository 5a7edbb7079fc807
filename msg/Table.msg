# The coalitions that one robot proposes to the fleet.

float32 reach           # [arena sides] nearly the whole fleet is this close to a centre
int32 next_id           # the id that the next new coalition will get
TableRow[] rows
