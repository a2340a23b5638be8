"""The one exception that means a user's mistake rather than a bug."""


class InputError(ValueError):
    """Something the user can mend. The message names the file, the line and the remedy."""
