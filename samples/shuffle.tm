# The shuffle of two Dyck-1 languages: each kind of bracket balances by itself, as in ([)].
realtime shuffle
reads '(' ')' '[' ']'
counter round
counter square
start open
accept open, round = 0, square = 0
example "([)]"

open, read '('             -> open, round += 1
open, read ')', round > 0  -> open, round -= 1
open, read '['             -> open, square += 1
open, read ']', square > 0 -> open, square -= 1
