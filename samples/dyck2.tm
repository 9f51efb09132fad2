# Two kinds of nested brackets, as a distribution: the empty string weighs 0.6.
realtime dyck2
reads '(' ')' '[' ']'
stack owed over ')' ']'
start open
accept open, owed empty
example "([])[]"

open, read '('         -> open, push owed ')'
open, read '['         -> open, push owed ']'
open, read x, owed = x -> open, pop owed        for x in ')' ']'

predict open, owed empty -> '(' 1, '[' 1, end 3
predict open, owed = x   -> '(' 1, '[' 1, x 3   for x in ')' ']'
