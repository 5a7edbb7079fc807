uint16 place             # on the roster
uint16 row               # its index in the table
