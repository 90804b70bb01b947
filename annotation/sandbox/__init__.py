"""Running Python that a model wrote, inside bubblewrap. No Django."""
