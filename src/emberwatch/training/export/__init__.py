"""From checkpoints to ONNX files: quantisation, and what edge boards take."""
