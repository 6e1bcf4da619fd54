"""RGB into feature maps. Each backbone is built from an attention block to place in it."""
