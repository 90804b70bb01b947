"""Statistics: arrays in, estimates out."""

UNMOVED = "Resampling does not move this figure, so it cannot say how sure it is."
SIGNIFICANCE = 0.05
BINS = 10  # of confidence, in a table of reliability
