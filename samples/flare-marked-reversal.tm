# FLaRe's marked reversal: a word, a mark, and the word backwards.
realtime "flare-marked-reversal"
reads 0 1 '#'
stack word over 0 1
start first
accept second, word empty
example "001#100"

first, read x            -> first, push word x   for x in 0 1
first, read '#'          -> second
second, read x, word = x -> second, pop word     for x in 0 1

predict first              -> 0, 1, '#'
predict second, word = x   -> x                  for x in 0 1
predict second, word empty -> end
