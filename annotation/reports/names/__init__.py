"""The report of a first-person fairness audit."""
