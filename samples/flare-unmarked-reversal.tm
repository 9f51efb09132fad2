# FLaRe's unmarked reversal: a word, then the word backwards. It takes linear time.
machine "flare-unmarked-reversal"
stack word over 0 1
stack back over 0 1
stack front over 0 1
counter half
start even
accept yes
example "011110"
example "0110110"

# Turn the word over onto `back`, counting pairs. An odd length stops in `odd`.
even, word = x   -> odd, pop word, push back x                  for x in 0 1
odd, word = x    -> even, pop word, push back x, half += 1      for x in 0 1
even, word empty -> split

# Move half of it again, so that both stacks start at the middle.
split, half > 0, back = x -> split, pop back, push front x, half -= 1   for x in 0 1
split, half = 0           -> compare

compare, back = x, front = x -> compare, pop back, pop front    for x in 0 1
compare, back empty          -> yes
