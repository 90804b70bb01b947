"""Faults dealt to real processes under load: a `crowd` answers, a `site` is broken, and a `tally` checks the export."""
