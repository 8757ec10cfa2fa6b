"""The errors that are meant for a person to read."""

from dashboard.core.messages import Message, verbatim


class UserError(Exception):
    """Hookwatch will not do this. The message says why, in one line."""

    @property
    def message(self) -> Message:
        """For storing. An error that may be stored is raised with a `Message`, and any other with its words."""
        [reason] = self.args
        return reason if isinstance(reason, Message) else verbatim(reason)


class BadInput(UserError):
    """What was typed cannot be read, or is past a limit."""


class NotFound(UserError):
    """What was named does not exist."""


class Stale(UserError):
    """What a form was about has changed since its page was drawn."""
