# FLaRe's first: the string starts with 1.
realtime "flare-first"
reads 0 1
start first
accept rest
example "1001"

first, read 1  -> rest
rest, read 0 1 -> rest

predict first -> 1
predict rest  -> 0, 1, end
