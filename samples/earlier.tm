# Accepts if the last symbol occurred earlier.
realtime earlier
reads a b c
counter a
counter b
counter c
start new
accept old
example "abcb"

q, read x, x = 0 -> new, x += 1   for q in new old for x in a b c
q, read x, x > 0 -> old           for q in new old for x in a b c
