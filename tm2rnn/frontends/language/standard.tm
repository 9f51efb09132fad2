# The standard procedures, which any machine may call. docs/procedures.md describes them.
#
# A tape's *word* runs from its head to the next blank on the right. A *number* is a stack of bits,
# with the lowest on top. An empty stack is the number 0.

# move: empties `from` into `to`, one symbol or one unit at a time.

procedure move(from: stack or queue, to: stack or queue) -> done
    loop, from = x   -> loop, pop from, push to x   for x in symbols(from)
    loop, from empty -> done
end

procedure move(from: stack or queue, to: tape) -> done
    loop, from = x   -> loop, pop from, write to x, right to   for x in symbols(from)
    loop, from empty -> done
end

procedure move(from: tape, to: stack or queue) -> done
    loop, from = x     -> loop, write from blank, right from, push to x   for x in symbols(from)
    loop, from = blank -> done
end

procedure move(from: tape, to: tape) -> done
    loop, from = x     -> loop, write from blank, right from, write to x, right to   for x in symbols(from)
    loop, from = blank -> done
end

procedure move(from: counter, to: counter) -> done
    loop, from > 0 -> loop, from -= 1, to += 1
    loop, from = 0 -> done
end

# copy: adds what `from` holds to `to`, and leaves `from` as it was.

procedure copy(from: stack, to: stack) -> done
    stack spare over symbols(from)
    out, call move(from, spare) -> back
    back, spare = x   -> back, pop spare, push from x, push to x   for x in symbols(from)
    back, spare empty -> done
end

procedure copy(from: queue, to: queue) -> done
    queue spare over symbols(from)
    out, call move(from, spare) -> back
    back, spare = x   -> back, pop spare, push from x, push to x   for x in symbols(from)
    back, spare empty -> done
end

procedure copy(from: tape, to: tape) -> done
    counter cells
    out, from = x     -> out, write to x, right from, right to, cells += 1   for x in symbols(from)
    out, from = blank -> back
    back, cells > 0   -> back, left from, left to, cells -= 1
    back, cells = 0   -> done
end

procedure copy(from: counter, to: counter) -> done
    counter spare
    out, call move(from, spare) -> back
    back, spare > 0 -> back, spare -= 1, from += 1, to += 1
    back, spare = 0 -> done
end

# compare: takes off what the two have in common at the front, and stops at the first difference.

procedure compare(one: stack or queue, two: stack or queue) -> equal, unequal
    loop, one = x, two = x     -> loop, pop one, pop two   for x in symbols(one, two)
    loop, one empty, two empty -> equal
    loop, otherwise            -> unequal
end

procedure compare(one: tape, two: tape) -> equal, unequal
    loop, one = x, two = x         -> loop, right one, right two   for x in symbols(one, two)
    loop, one = blank, two = blank -> equal
    loop, otherwise                -> unequal
end

procedure compare(one: counter, two: counter) -> equal, unequal
    loop, one > 0, two > 0 -> loop, one -= 1, two -= 1
    loop, one = 0, two = 0 -> equal
    loop, otherwise        -> unequal
end

# clear: empties a store, or erases a tape's word.

procedure clear(store: stack or queue) -> done
    loop, store empty -> done
    loop, otherwise   -> loop, pop store
end

procedure clear(store: tape) -> done
    loop, store != blank -> loop, write store blank, right store
    loop, store = blank  -> done
end

procedure clear(store: counter) -> done
    loop, store > 0 -> loop, store -= 1
    loop, store = 0 -> done
end

# scan: moves the head until it is on `mark`.

procedure scan_right(t: tape, mark: symbol) -> found
    loop, t != mark -> loop, right t
    loop, t = mark  -> found
end

procedure scan_left(t: tape, mark: symbol) -> found
    loop, t != mark -> loop, left t
    loop, t = mark  -> found
end

# Numbers. Each procedure walks up both, stacking their bits in pairs, and then puts them back.

# Moves one or more bits from the top of `from` onto `to`, in the same order, and drops `mark`.
procedure take_number(from: stack or queue, mark: symbol, to: stack) -> done
    stack spare over 0 1
    first, from = b    -> more, pop from, push spare b   for b in 0 1
    more,  from = b    -> more, pop from, push spare b   for b in 0 1
    more,  from = mark -> turn, pop from
    turn,  call move(spare, to) -> done
end

# total = total + x. The state remembers the carry.
procedure add(x: stack, total: stack) -> done
    stack pairs over 00 01 10 11
    carry{c}, x = a, total = b     -> carry{(a + b + c) / 2}, pop x, pop total, push pairs {a}{(a + b + c) % 2}   for c in 0 1 for a in 0 1 for b in 0 1
    carry{c}, x = a, total empty   -> carry{(a + c) / 2}, pop x, push pairs {a}{(a + c) % 2}                      for c in 0 1 for a in 0 1
    carry1,   x empty, total = b   -> carry{b}, pop total, push pairs 0{1 - b}                                    for b in 0 1
    carry1,   x empty, total empty -> back, push pairs 01
    carry0,   x empty              -> back
    back, call put_back(pairs, x, total) -> done
end

# total = total - x. If x is the greater, `total` wraps round, and the exit is `negative`.
procedure subtract(x: stack, total: stack) -> done, negative
    stack pairs over 00 01 10 11
    borrow{c}, x = a, total = b     -> borrow{(a + c - b + 1) / 2}, pop x, pop total, push pairs {a}{(a + b + c) % 2}   for c in 0 1 for a in 0 1 for b in 0 1
    borrow{c}, x = a, total empty   -> borrow{(a + c + 1) / 2}, pop x, push pairs {a}{(a + c) % 2}                      for c in 0 1 for a in 0 1
    borrow1,   x empty, total = b   -> borrow{1 - b}, pop total, push pairs 0{1 - b}                                    for b in 0 1
    borrow1,   x empty, total empty -> wrapped
    borrow0,   x empty              -> back
    back,    call put_back(pairs, x, total) -> done
    wrapped, call put_back(pairs, x, total) -> negative
end

# Says how x compares with y. The state is order0, order1 or order2 for less, equal or greater so far.
procedure compare_numbers(x: stack, y: stack) -> less, equal, greater
    stack pairs over 00 01 10 11
    start order1
    order{n}, x = a, y = a       -> order{n}, pop x, pop y, push pairs {a}{a}           for n in 0..2 for a in 0 1
    order{n}, x = a, y = {1 - a} -> order{2 * a}, pop x, pop y, push pairs {a}{1 - a}   for n in 0..2 for a in 0 1
    order{n}, x = a, y empty     -> order{n + a * (2 - n)}, pop x, push pairs {a}0      for n in 0..2 for a in 0 1
    order{n}, x empty, y = b     -> order{n - b * n}, pop y, push pairs 0{b}            for n in 0..2 for b in 0 1
    order{n}, x empty, y empty   -> back{n}                                             for n in 0..2
    back0, call put_back(pairs, x, y) -> less
    back1, call put_back(pairs, x, y) -> equal
    back2, call put_back(pairs, x, y) -> greater
end

# Deals out the pairs again. It drops those at the high end that are 00, if nothing lies above them.
procedure put_back(pairs: stack, x: stack, y: stack) -> done
    loop, pairs = 00, x empty, y empty -> loop, pop pairs
    loop, pairs = 00, y in 0 1         -> loop, pop pairs, push x 0, push y 0
    loop, pairs = 01                   -> loop, pop pairs, push x 0, push y 1
    loop, pairs = 1{b}                 -> loop, pop pairs, push x 1, push y b   for b in 0 1
    loop, pairs empty                  -> done
end
