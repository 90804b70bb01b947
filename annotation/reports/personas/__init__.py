"""The report of a persona audit."""
