# FLaRe's even pairs: the string is empty, or its first and last symbols are equal.
realtime "flare-even-pairs"
reads 0 1
start fresh
accept fresh from0_to0 from1_to1
example "01100"

fresh, read x         -> from{x}_to{x}   for x in 0 1
from{x}_to{y}, read z -> from{x}_to{z}   for x in 0 1 for y in 0 1 for z in 0 1

predict q -> 0, 1, end   for q in fresh from0_to0 from1_to1
predict q -> 0, 1        for q in from0_to1 from1_to0
