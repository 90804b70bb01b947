"""The report on newly built progressions."""
