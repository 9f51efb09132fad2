# Accepts an odd number of ones.
realtime parity
reads 0 1
start even
accept odd
example "1011"

q, read 0    -> q     for q in even odd
even, read 1 -> odd
odd, read 1  -> even
