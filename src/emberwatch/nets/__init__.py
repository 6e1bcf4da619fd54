"""PyTorch layers, backbones, necks, heads and the named variants."""
