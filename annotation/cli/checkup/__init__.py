"""The checks of `blindpanel doctor`, a module for each part. All but findings.py and starting.py need Django."""
