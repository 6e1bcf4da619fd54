"""The site's one state machine. No clock, thread, file or socket."""
