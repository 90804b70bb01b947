"""Model judges: providers, prompts, and reading a verdict. No Django, no database."""
