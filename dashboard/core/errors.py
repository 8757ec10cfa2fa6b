"""The errors that are meant for a person to read."""


class UserError(Exception):
    """Hookwatch will not do this. The message says why, in one line."""


class BadInput(UserError):
    """What was typed cannot be read, or is past a limit."""


class NotFound(UserError):
    """What was named does not exist."""


class Stale(UserError):
    """What a form was about has changed since its page was drawn."""
