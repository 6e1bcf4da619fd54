"""Threads and wiring: capture, sharing the CPU, drills, `doctor` and the cluster."""
