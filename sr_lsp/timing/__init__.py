"""How long code takes: workloads of growing size, a line profile, and a fair race."""
