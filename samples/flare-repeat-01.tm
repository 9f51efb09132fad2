# FLaRe's repeat 01: any number of copies of 01.
realtime "flare-repeat-01"
reads 0 1
start whole
accept whole
example "010101"

whole, read 0 -> half
half, read 1  -> whole

predict whole -> 0, end
predict half  -> 1
