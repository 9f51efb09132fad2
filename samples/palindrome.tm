# Accepts palindromes over a and b in linear time, with two tapes.
machine palindrome
tape word over _ a b blank _
tape copy over _ a b blank _
start copying
accept yes
halt no
example "abbabba"
example "abab"
example ""

copying, word = x -> copying, write copy x, right word, right copy   for x in a b
copying, word = _ -> rewind, left word, left copy

rewind, word != _ -> rewind, left word
rewind, word = _  -> compare, right word

# The word is read forwards and its copy backwards.
compare, word = x, copy = x -> compare, right word, left copy        for x in a b
compare, word = _           -> yes
compare, otherwise          -> no
