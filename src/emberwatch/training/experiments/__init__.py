"""The papers' ablations, and Grad-CAM."""
