# Adds one to a binary number: 1011 becomes 1100.
machine increment
tape t over _ 0 1 blank _
start seek
halt done
example "1011"
example "111"
example ""

seek, t != _     -> seek, right t
seek, t = _      -> carry, left t

carry, t = 1     -> carry, write t 0, left t
carry, otherwise -> done, write t 1
