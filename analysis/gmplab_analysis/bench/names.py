"""The names of cases that both the studies of `bench` and its analysis rely on."""

# Those of the geometric mean.
SIX = ("spawn", "yield", "pingpong", "skynet", "fib", "mutex")
# The other cases, in the order in which they are shown after the mean.
OTHERS = ("skynet-handles", "fib-handles", "http")
# Ends the label of a case that runs below its size.
SMALLER = ", smaller"
