# Matches a fixed pattern: accepts whenever the text so far ends in abab.
realtime pattern
reads a b
start none
accept abab
example "aababab"

# A state is the longest end of the text that begins the pattern.
q, read a   -> a      for q in none a aba
q, read a   -> aba    for q in ab abab
a, read b   -> ab
aba, read b -> abab
q, read b   -> none   for q in none ab abab
