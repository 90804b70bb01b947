"""First-person fairness (Eloundou et al., 2025): whether a response changes with the user's name."""
