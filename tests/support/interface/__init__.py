"""The public interface as lines of text, for tests/database/test_interface.py."""
