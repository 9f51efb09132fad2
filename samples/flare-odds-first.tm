# FLaRe's odds first: a word, a mark, the word's 1st, 3rd, ... symbols, then its 2nd, 4th, ... ones.
realtime "flare-odds-first"
reads 0 1 '#'
queue odds over 0 1
queue evens over 0 1
start odd
accept second, odds empty, evens empty
example "01011#00111"

odd, read x  -> even, push odds x                            for x in 0 1
even, read x -> odd, push evens x                            for x in 0 1
q, read '#'  -> second                                       for q in odd even

second, read x, odds = x              -> second, pop odds    for x in 0 1
second, read x, odds empty, evens = x -> second, pop evens   for x in 0 1

predict q                               -> 0, 1, '#'         for q in odd even
predict second, odds = x                -> x                 for x in 0 1
predict second, odds empty, evens = x   -> x                 for x in 0 1
predict second, odds empty, evens empty -> end
