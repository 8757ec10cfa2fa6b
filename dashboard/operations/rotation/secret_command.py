"""The user's own command, which puts a new secret where the receivers read it."""

import os
from dataclasses import dataclass
from datetime import datetime, timedelta

from dashboard import settings
from dashboard.core import clock, shell
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.shell import ShellFailure
from dashboard.core.transactions import stop_reading
from dashboard.operations.rotation import messages

TIME_TO_RECORD = timedelta(seconds=5)
NOT_RUNNABLE = (126, 127)
"""The shell's exit statuses for a program that cannot be executed, or is not there."""


@dataclass(frozen=True)
class SecretCommand:
    """It comes from the settings or the command line, and never from a request."""

    store_command: str
    check_command: str | None
    seconds: float

    def deadline(self) -> datetime:
        """When a run that begins now will have been recorded, unless its process has died."""
        return clock.now() + timedelta(seconds=self.seconds) + TIME_TO_RECORD

    def check(self, endpoint_id: str, url: str, *, show_errors: bool = False) -> None:
        """Refuse to go on if the check fails. An endpoint that is yet to be registered has an empty id."""
        if self.check_command is None:
            return
        if failure := self._run(self.check_command, "", endpoint_id, url, show_errors=show_errors):
            raise UserError(_("The check command failed, so nothing was changed. %(why)s", why=failure))

    def store(self, secret: str, endpoint_id: str, url: str) -> Message | None:
        """Returns why it failed, if it did."""
        return self._run(self.store_command, secret, endpoint_id, url)

    def _run(
        self, command: str, stdin: str, endpoint_id: str, url: str, *, show_errors: bool = False
    ) -> Message | None:
        stop_reading()
        inherited = {name: value for name, value in os.environ.items() if not settings.is_private(name)}
        environment = inherited | {"WEBHOOK_ENDPOINT_ID": endpoint_id, "WEBHOOK_ENDPOINT_URL": url}
        match shell.run(command, stdin.encode(), environment, self.seconds, show_errors=show_errors):
            case 0:
                return None
            case int(status) if status not in NOT_RUNNABLE:
                return messages.command_exited(status)
            case ShellFailure.TIMED_OUT:
                return messages.command_timed_out(timedelta(seconds=self.seconds))
            case ShellFailure.INTERRUPTED:
                return messages.command_interrupted()
            case ShellFailure.INPUT_UNREAD:
                return messages.command_read_nothing()
            case _:
                return messages.command_not_started()


def configured() -> SecretCommand | None:
    current = settings.current()
    if current.secret_command is None:
        return None
    return SecretCommand(current.secret_command, current.secret_check_command, current.secret_command_seconds)
