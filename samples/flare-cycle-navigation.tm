# FLaRe's cycle navigation: moves on a ring of 5 from 0, then the position reached.
realtime "flare-cycle-navigation"
reads '<' '>' '=' 0 1 2 3 4
start at0
accept done
example "<<=3"

at{n}, read '<' -> at{(n - 1) % 5}   for n in 0..4
at{n}, read '>' -> at{(n + 1) % 5}   for n in 0..4
at{n}, read '=' -> at{n}             for n in 0..4
at{n}, read n   -> done              for n in 0..4

predict at{n} -> '<', '>', '=', n    for n in 0..4
predict done  -> end
