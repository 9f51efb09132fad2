# FLaRe's missing duplicate: a word twice, with exactly one 1 replaced by _.
machine "flare-missing-duplicate-string"
stack word over 0 1 _
stack back over 0 1 _
stack front over 0 1 _
stack second over 0 1 _
counter half
start even
accept yes
example "0_10110"
example "0_1011"

# Turn the word over onto `back`, counting pairs. An odd length stops in `odd`.
even, word = x   -> odd, pop word, push back x               for x in 0 1 _
odd, word = x    -> even, pop word, push back x, half += 1   for x in 0 1 _
even, word empty -> split

# Deal out the second half, and then the first, so that each has its first symbol on top.
split, half > 0, back = x -> split, pop back, push second x, half -= 1   for x in 0 1 _
split, half = 0           -> rest
rest, call move(back, front) -> before

# The halves agree, both before and after the one place where _ faces 1.
q, front = x, second = x      -> q, pop front, pop second   for q in before after for x in 0 1
before, front = _, second = 1 -> after, pop front, pop second
before, front = 1, second = _ -> after, pop front, pop second
after, front empty            -> yes
