# Asks for the entries that the sender lacks. An entry is on the page of its priority, modulo 32.

uint64[32] digests       # of each page of the sender's roster, made as Packet's roster_digest is
