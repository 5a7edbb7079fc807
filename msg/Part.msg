# A piece of a table or of orders. protocol/table.py lays out the one, and the other is JSON.
uint8 TABLE=0
uint8 ORDERS=1

uint8 kind
uint8 number             # from 0
uint8 total
uint32 checksum          # CRC-32 of the whole
uint8[<=1024] data
