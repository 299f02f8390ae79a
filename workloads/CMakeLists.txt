# The workloads and the two runners.
