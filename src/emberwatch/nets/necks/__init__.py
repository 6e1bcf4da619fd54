"""Mixing the levels. Each neck is built from the backbone's channels and an attention block."""
