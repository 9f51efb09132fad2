# FLaRe's marked copy: a word, a mark, and the word again.
realtime "flare-marked-copy"
reads 0 1 '#'
queue word over 0 1
start first
accept second, word empty
example "001#001"

first, read x            -> first, push word x   for x in 0 1
first, read '#'          -> second
second, read x, word = x -> second, pop word     for x in 0 1

predict first              -> 0, 1, '#'
predict second, word = x   -> x                  for x in 0 1
predict second, word empty -> end
