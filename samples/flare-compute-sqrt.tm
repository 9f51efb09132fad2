# FLaRe's square root: x = its square root rounded down, with the lowest bit first.
# This is the true root. The benchmark's longest labels follow a floating-point one.
machine "flare-compute-sqrt"
stack word over 0 1 '='
stack x over 0 1
stack root over 0 1
stack rest over 0 1
start first
accept yes
halt no
example "01011=101"
example "0001=11"

# Read x, so that its highest bit is on top, and pad it to an even length.
first, word = b   -> odd, pop word, push x b    for b in 0 1
odd,   word = b   -> even, pop word, push x b   for b in 0 1
even,  word = b   -> odd, pop word, push x b    for b in 0 1
odd,   word = '=' -> high, pop word, push x 0
even,  word = '=' -> high, pop word

# As on paper: bring down two bits, and try to take 4 root + 1 from the rest.
high, x = b -> low, pop x, push rest b                             for b in 0 1
low,  x = b -> try, pop x, push rest b, push root 0, push root 1   for b in 0 1
try,  call compare_numbers(rest, root) -> less: next0, equal greater: take
take, call subtract(root, rest)        -> done: next1, negative: no
next{b}     -> high, pop root, pop root, push root b               for b in 0 1

# What is left of the word must be at least one bit, and equal to the root.
high, x empty, word in 0 1              -> check
check, call compare_numbers(word, root) -> equal: yes, less greater: no
