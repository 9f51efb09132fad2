# FLaRe's parity: an odd number of 1s.
realtime "flare-parity"
reads 0 1
start ones0
accept ones1
example "01011"

ones{n}, read bit -> ones{(n + bit) % 2}   for n in 0 1 for bit in 0 1

predict ones0 -> 0, 1
predict ones1 -> 0, 1, end
