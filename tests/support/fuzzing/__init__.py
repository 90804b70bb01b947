"""Fuzzing: targets that take bytes, and seeded ways to spoil their samples."""
