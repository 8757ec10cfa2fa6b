"""The errors that are meant for a person to read."""


class Refusal(Exception):
    """Hookwatch will not do this. The message says why, in one line."""


class BadInput(Refusal):
    """What was typed cannot be read, or is past a limit."""


class NotFound(Refusal):
    """What was named does not exist."""


class Stale(Refusal):
    """What a form was about has changed since its page was drawn."""
