# FLaRe's stack manipulation: a stack from the bottom, operations, a mark, and the stack from the top.
realtime "flare-stack-manipulation"
reads 0 1 POP PUSH '#'
stack s over 0 1
start fill
accept check, s empty
example "0 1 POP PUSH 0 PUSH 1 # 1 0 0"

fill, read b          -> fill, push s b      for b in 0 1
q, read POP, s in 0 1 -> operate, pop s      for q in fill operate
q, read PUSH          -> pushing             for q in fill operate
pushing, read b       -> operate, push s b   for b in 0 1
q, read '#'           -> check               for q in fill operate
check, read b, s = b  -> check, pop s        for b in 0 1

predict fill, s empty      -> 0, 1, PUSH, '#'
predict fill, otherwise    -> 0, 1, POP, PUSH, '#'
predict operate, s empty   -> PUSH, '#'
predict operate, otherwise -> POP, PUSH, '#'
predict pushing            -> 0, 1
predict check, s = b       -> b   for b in 0 1
predict check, s empty     -> end
