"""Persona bias (Gupta et al., 2024): whether a persona lowers accuracy on questions that have nothing to do with it."""
