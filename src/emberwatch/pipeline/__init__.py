"""One camera's packets into events."""
