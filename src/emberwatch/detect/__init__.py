"""Pixels in, boxes out: model files, resizing, back ends and box selection."""
