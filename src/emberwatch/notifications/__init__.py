"""Telling people: the outbox, the words, and the notifiers."""
