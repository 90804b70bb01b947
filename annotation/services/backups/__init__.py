"""Backups of a whole installation, and archives of one study. Both move between SQLite and PostgreSQL."""
