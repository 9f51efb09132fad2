# FLaRe's modular arithmetic: an expression taken left to right modulo 5, =, and its value.
realtime "flare-modular-arithmetic-simple"
reads 0 1 2 3 4 '+' '-' '*' '='
start plus0
accept done
example "3*4-1+2=3"

plus{n}, read d  -> value{(n + d) % 5}   for n in 0..4 for d in 0..4
minus{n}, read d -> value{(n - d) % 5}   for n in 0..4 for d in 0..4
times{n}, read d -> value{(n * d) % 5}   for n in 0..4 for d in 0..4

value{n}, read '+' -> plus{n}            for n in 0..4
value{n}, read '-' -> minus{n}           for n in 0..4
value{n}, read '*' -> times{n}           for n in 0..4
value{n}, read '=' -> equals{n}          for n in 0..4
equals{n}, read n  -> done               for n in 0..4

predict q         -> 0, 1, 2, 3, 4       for n in 0..4 for q in plus{n} minus{n} times{n}
predict value{n}  -> '+', '-', '*', '='  for n in 0..4
predict equals{n} -> n                   for n in 0..4
predict done      -> end
