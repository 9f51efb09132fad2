# FLaRe's bucket sort: a word over 1 to 5, a mark, and the word sorted.
realtime "flare-bucket-sort"
reads 1 2 3 4 5 '#'
counter n1
counter n2
counter n3
counter n4
counter n5
start count
accept sorted
halt sorted
example "3131#1133"

count, read k   -> count, n{k} += 1   for k in 1..5
count, read '#' -> due1

# Each bucket in turn is emptied. Passing an empty one reads no token.
due{k}, read k, n{k} > 0 -> due{k}, n{k} -= 1   for k in 1..5
due{k}, n{k} = 0         -> due{k + 1}          for k in 1..4
due5,   n5 = 0           -> sorted

predict count  -> 1, 2, 3, 4, 5, '#'
predict due{k} -> k   for k in 1..5
predict sorted -> end
