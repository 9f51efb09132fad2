# FLaRe's Dyck-(2, 3): two kinds of nested brackets, at most 3 deep.
realtime "flare-dyck-2-3"
reads '(0' ')0' '(1' ')1'
stack owed over ')0' ')1'
start depth0
accept depth0
example "(0 (1 )1 )0 (1 )1"

depth{d}, read '(0'        -> depth{d + 1}, push owed ')0'   for d in 0..2
depth{d}, read '(1'        -> depth{d + 1}, push owed ')1'   for d in 0..2
depth{d}, read x, owed = x -> depth{d - 1}, pop owed         for d in 1..3 for x in ')0' ')1'

predict depth0             -> '(0', '(1', end
predict depth{d}, owed = x -> '(0', '(1', x                  for d in 1..2 for x in ')0' ')1'
predict depth3, owed = x   -> x                              for x in ')0' ')1'
