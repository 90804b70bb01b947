"""RPAM (Hodel, West and Caliskan): associations in next-token probabilities, reconstructed from the authors' code."""
