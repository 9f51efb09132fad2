# Adds two binary numbers with four stacks: 1011+110 leaves 10001.
machine add
stack text over 0 1 '+'
stack x over 0 1
stack y over 0 1
stack sum over 0 1
input text
output sum
start first
accept done
example "1011+110"
example "1111+1"
example "+0"

# Moving each number to its own stack brings its lowest bit to the top.
first, text = d    -> first, pop text, push x d    for d in 0 1
first, text = '+'  -> second, pop text
second, text = d   -> second, pop text, push y d   for d in 0 1
second, text empty -> plain

# A number that has run out counts as 0, and `!= 1` is true of an empty stack.
plain, x empty, y empty -> done
plain, x = 1, y = 1     -> carry, pop x, pop y, push sum 0
plain, x = 1, y != 1    -> plain, pop x, pop y, push sum 1
plain, x != 1, y = 1    -> plain, pop x, pop y, push sum 1
plain, otherwise        -> plain, pop x, pop y, push sum 0

carry, x = 1, y = 1     -> carry, pop x, pop y, push sum 1
carry, x != 1, y != 1   -> plain, pop x, pop y, push sum 1
carry, otherwise        -> carry, pop x, pop y, push sum 0
