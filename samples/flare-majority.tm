# FLaRe's majority: more 1s than 0s.
realtime "flare-majority"
reads 0 1
counter ahead
counter behind
start count
accept count, ahead > 0
example "01101"

count, read 1, behind = 0 -> count, ahead += 1
count, read 1, behind > 0 -> count, behind -= 1
count, read 0, ahead = 0  -> count, behind += 1
count, read 0, ahead > 0  -> count, ahead -= 1

predict count, ahead = 0 -> 0, 1
predict count, ahead > 0 -> 0, 1, end
