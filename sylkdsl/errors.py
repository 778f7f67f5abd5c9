"""The one family of exceptions that bad input raises."""


class SylkError(Exception):
    """A fault in the input. Its message is written for the user."""
