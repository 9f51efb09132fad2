"""Why a compiled step or loop has stopped. Whatever the reason, the run's state is intact."""

OK = 0
"""The step was taken; or the loop has taken the steps that it was allowed, and can go on."""

ENDED, WATCHED = 1, 2
"""The run is at its last step; or at a state in which a watched read-out is not zero."""

NEEDS_LIMBS, NEEDS_RING, NEEDS_PATTERN = 3, 4, 5
"""The run can go on once the host has given it more memory, or has learnt a pattern."""

NEEDS_TAILS, NEEDS_FEET, OVERFLOW = 6, 7, 8
"""The step may be possible in another format."""

DECLINED = 9
"""The step must be taken with big numbers."""

FIRST_UNUSED = 10
