"""Blindpanel: people and model judges rate the same blinded items."""
