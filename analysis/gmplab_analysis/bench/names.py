"""The names of cases that both the studies of `bench` and its analysis rely on."""

# The cases that the geometric mean is taken over.
SIX = ("spawn", "yield", "pingpong", "skynet", "fib", "mutex")
# The other cases, in the order in which they are shown after the mean.
OTHERS = ("skynet-handles", "fib-handles", "http")
# The suffix of a case's label when a runtime runs it at a smaller size.
SMALLER = ", smaller"
