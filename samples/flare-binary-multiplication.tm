# FLaRe's binary multiplication: x × y = their product, with the lowest bit first.
machine "flare-binary-multiplication"
stack word over 0 1 '×' '='
stack x over 0 1
stack y over 0 1
stack product over 0 1
start first
accept yes
halt no
example "101×11=1111"
example "11×11=101"

first,  call take_number(word, '×', x) -> second
second, call take_number(word, '=', y) -> next_bit

# For each bit of y, from the lowest: add x if the bit is 1, and then double x.
next_bit, y = 0               -> next_bit, pop y, push x 0
next_bit, y = 1               -> add_x
add_x,    call add(x, product) -> double
double                        -> next_bit, pop y, push x 0

# What is left of the word must be at least one bit, and equal to the product.
next_bit, y empty, word in 0 1             -> check
check, call compare_numbers(word, product) -> equal: yes, less greater: no
