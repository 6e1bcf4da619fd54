"""Detections over time into incidents. No clock, file or socket."""
