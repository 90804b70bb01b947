"""The error that entry points show to a user as a message, without a traceback."""


class UserError(Exception):
    """Something the user can put right. The text says what happened and what to do next."""
