"""The report of an association audit."""
