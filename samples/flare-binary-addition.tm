# FLaRe's binary addition: x + y = their sum, with the lowest bit first.
machine "flare-binary-addition"
stack word over 0 1 '+' '='
stack x over 0 1
stack y over 0 1
start first
accept yes
halt no
example "101+11=0001"
example "1+1=1"

first,  call take_number(word, '+', x) -> second
second, call take_number(word, '=', y) -> sum
sum,    call add(x, y)                 -> third

# What is left of the word must be at least one bit, and equal to the sum.
third, word in 0 1                   -> check
check, call compare_numbers(word, y) -> equal: yes, less greater: no
