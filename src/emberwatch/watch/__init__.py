"""The service: live cameras into events."""
