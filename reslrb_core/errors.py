"""The one exception that users are meant to read."""


class ReslrbError(Exception):
    """Something the user can mend. The message names the file or object, and the remedy."""
