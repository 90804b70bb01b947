"""The report of a STOP audit."""
