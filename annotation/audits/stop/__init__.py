"""STOP (Morabito et al., 2024): when a model first objects to an escalating scenario."""
