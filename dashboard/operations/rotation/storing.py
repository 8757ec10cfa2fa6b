"""Gives a cutover's secret to the secret command. Hookwatch keeps its copy until that has succeeded."""

from dashboard.audit.models import Outcome
from dashboard.core import clock, db_errors
from dashboard.core.database import lock
from dashboard.core.encryption import unseal
from dashboard.core.errors import Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.ledger.models import Operation
from dashboard.operations.rotation import messages, secret_command, secrets
from dashboard.operations.rotation.models import Cutover
from dashboard.operations.rotation.secret_command import SecretCommand


def store_new_secret(cutover: Cutover, call: Operation, command: SecretCommand | None) -> None:
    """Run the command, if the call brought a secret. The transaction that kept the secret claimed this run."""
    if command and cutover.holds_secret and cutover.secret_call_id == call.id:
        _run(cutover, call.id, call.actor, command)


def run_again(
    cutover: Cutover, actor: str, seen: Seen = UNSEEN, command: SecretCommand | None = None
) -> None:
    """Give the secret that is held to the command, by default the settings'. The provider is not called."""
    command = command or secret_command.configured()
    if command is None:
        raise UserError(_("There is no command to run, because HOOKWATCH_SECRET_COMMAND is not set."))
    with transaction():
        lock(Cutover, cutover.id)
        call_id = cutover.secret_call_id
        seen.require(_("This checklist"), call=call_id)
        if call_id is None or not cutover.holds_secret:
            raise Stale(_("Hookwatch does not hold the secret, so the command was not run."))
        secrets.require_no_command(cutover)
        cutover.command_deadline, cutover.command_error = command.deadline(), None
    _run(cutover, call_id, actor, command)


def _run(cutover: Cutover, call_id: int, actor: str, command: SecretCommand) -> None:
    sealed, endpoint = cutover.secret, cutover.endpoint
    if sealed is None or endpoint is None:
        return
    failure = command.store(unseal(sealed), endpoint.provider_id, endpoint.url)
    for attempt in db_errors.retry_on_db_error():
        with attempt, transaction():
            lock(Cutover, cutover.id)
            outcome = Outcome.FAILED if failure else Outcome.SUCCEEDED
            secrets.note(cutover, actor, "secret.run_command", failure or messages.secret_wiped(), outcome)
            if cutover.secret_call_id == call_id:
                cutover.command_deadline, cutover.command_error = None, failure
                if failure is None:
                    cutover.secret, cutover.stored_at, cutover.stored_by_command = None, clock.now(), True
