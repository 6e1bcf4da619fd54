"""Scores and reports for the boxes of any predictor."""
