"""Feature maps into a `Prediction`. Each head is built from channels and a class count."""
