# Emits the sum of the digits so far, modulo 3, after each one.
realtime "running-sum"
reads 0 1 2
start sum0
example "12201"

sum{n}, read d -> sum{(n + d) % 3}   for n in 0..2 for d in 0..2

emit sum{n} -> n                     for n in 0..2
