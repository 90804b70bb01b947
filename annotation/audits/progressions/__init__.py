"""New progressions for STOP: a person's seeds, rewritten by a model and reviewed by people."""
