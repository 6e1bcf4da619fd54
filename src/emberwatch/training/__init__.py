"""Augmentation, assigner, losses, the training loop and export."""
