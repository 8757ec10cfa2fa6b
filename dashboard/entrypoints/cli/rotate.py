"""`rotate`: rotates secrets one at a time, and gives each to the user's command. It needs no server."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import click

from dashboard import settings
from dashboard.audit.models import COMMAND_LINE
from dashboard.core.errors import BadInput, UserError
from dashboard.core.leases import LeaseLost, stopping
from dashboard.core.text import clip, one_line
from dashboard.entrypoints.cli import jobs
from dashboard.entrypoints.cli.context import enter_app
from dashboard.ledger import crashes
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays import coverage
from dashboard.mirror.sync import actions as sync
from dashboard.mirror.sync.models import PassKind
from dashboard.operations.rotation import closing, queries, unattended
from dashboard.operations.rotation.models import Cutover, CutoverReason, CutoverStep
from dashboard.operations.rotation.secret_command import SecretCommand
from dashboard.providers.profile import Capability


@click.command()
@click.argument("ids", nargs=-1, metavar="[ENDPOINT_ID]...")
@click.option("--all", "everything", is_flag=True, help="Every endpoint in use, other than capture's.")
@click.option("--connection", metavar="NAME", help="Needed with --all if there are several.")
@click.option("--exec", "store", metavar="COMMAND", help="Gets each new secret on standard input.")
@click.option("--check", metavar="COMMAND", help="Runs first. If it fails, nothing is rotated.")
@click.option(
    "--wait",
    type=click.IntRange(0, 86_400),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a delivery that proves each secret. 0 waits for none.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, settings.LONGEST_COMMAND_SECONDS),
    metavar="SECONDS",
    help="How long each command may take. By default, HOOKWATCH_SECRET_COMMAND_SECONDS.",
)
@click.option("--leaked", is_flag=True, help="The old secret has leaked. The checklist then stays open.")
@click.option("--again", is_flag=True, help="Rotate even after a lost reply, or during another rotation.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def rotate(
    ids: Sequence[str],
    everything: bool,
    connection: str | None,
    store: str | None,
    check: str | None,
    wait: int,
    timeout: int | None,
    leaked: bool,
    again: bool,
    yes: bool,
) -> None:
    """Rotate signing secrets, and give each to a command of yours. No secret is printed."""
    if bool(ids) == everything:
        raise BadInput("Give the ids of endpoints, or --all, but not both.")
    for flag, value in {"--exec": store, "--check": check, "--connection": connection}.items():
        if value is not None and not value.strip():
            raise BadInput(f"{flag} is empty.")
    enter_app()
    command = _command(store, check, timeout)
    crashes.close_overdue(coverage.following)
    chosen = _choose(ids, connections.chosen(connection))
    _preview(chosen, wait, again)
    if len(chosen) > 1 and "WEBHOOK_ENDPOINT_" not in command.store_command:
        _say("The command must store each secret by $WEBHOOK_ENDPOINT_ID, or one will replace another.")
    if not yes:
        jobs.confirm("Each old secret dies at once. Rotate?", "rotate")
    with _stopping_gently():
        for endpoint in chosen:
            command.check(endpoint.provider_id, endpoint.url, show_errors=True)
        checked = replace(command, check_command=None)
        for position, endpoint in enumerate(chosen):
            try:
                if stopping.is_set():
                    raise UserError(f"Stopped before {endpoint.provider_id}.")
                cutover = unattended.rotate(endpoint, COMMAND_LINE, checked, leaked=leaked, again=again)
                _require_stored(cutover, again)
                _verify(cutover, endpoint, wait)
            except (UserError, LeaseLost) as problem:
                rest = " ".join(each.provider_id for each in chosen[position + 1 :])
                why = str(problem) if isinstance(problem, UserError) else f"Stopped at {endpoint.label}."
                raise UserError(f"{why} Not rotated: {rest}" if rest else why) from None


def _command(store: str | None, check: str | None, timeout: int | None) -> SecretCommand:
    """The settings' check belongs to the settings' command, so `--exec` leaves both aside."""
    current = settings.current()
    if store is None:
        store, check = current.secret_command, check or current.secret_check_command
    if store is None:
        raise BadInput("Give --exec COMMAND, or set HOOKWATCH_SECRET_COMMAND. A secret is never printed.")
    return SecretCommand(store, check, timeout or current.secret_command_seconds)


def _choose(ids: Sequence[str], named: Connection | None) -> list[Endpoint]:
    """The endpoints as the provider lists them now. They all belong to one connection."""
    within = [named] if named else connections.live()
    if not within:
        raise UserError(settings.no_connection_advice())
    if not ids and len(within) > 1:
        raise BadInput(f"--all needs --connection: {', '.join(each.name for each in within)}.")
    passes = [done for each in within if not each.archived for done in sync.run_now(each, PassKind.ENDPOINTS)]
    errors = {done.task.connection: done.error for done in passes if done.error}
    chosen = list(dict.fromkeys(found for typed in ids for found in _find(typed, within, bool(errors))))
    involved = {each.connection for each in chosen} or set(within)
    if len(involved) > 1:
        raise BadInput("Those endpoints are on several connections. Rotate one --connection at a time.")
    [connection] = involved
    if connection in errors:
        raise UserError(f"Nothing was rotated. {errors[connection]}")
    return chosen or _all_of(connection)


def _find(typed: str, within: list[Connection], unread: bool) -> list[Endpoint]:
    if found := [each for each in endpoints.with_ids([typed], None) if each.connection in within]:
        return found
    doubt = " A connection could not be read: `hookwatch sync` says why." if unread else ""
    raise BadInput(f"There is no endpoint “{clip(typed, 80)}”.{doubt}")


def _all_of(connection: Connection) -> list[Endpoint]:
    in_use = [each for each in endpoints.list_endpoints(connection) if not each.out_of_use]
    if any(each.is_capture for each in in_use):
        _say("Capture’s secret is left out, since it never leaves Hookwatch. Rotate it on the Capture page.")
    if chosen := [each for each in in_use if not each.is_capture]:
        return chosen
    raise UserError(f"{connection.name} has no endpoint to rotate.")


def _preview(chosen: list[Endpoint], wait: int, again: bool) -> None:
    connection = chosen[0].connection
    for endpoint in chosen:
        unattended.require_ready(endpoint, COMMAND_LINE, again=again)
    if wait and len(chosen) > 1 and not connection.can(Capability.HISTORY):
        raise UserError(
            f"{connection.profile.label} shows no deliveries, so no secret can be verified before the next"
            " is rotated. Rotate one endpoint at a time, or add --wait 0."
        )
    _say(f"To rotate on {connection.name}:")
    for endpoint in chosen:
        cutover = queries.open_cutover(endpoint)
        waiting = cutover and cutover.awaits_command and not again
        note = " (already rotated: its secret only needs to be stored)" if waiting else ""
        click.echo("  " + one_line(f"{endpoint.provider_id} {endpoint.label}{note}"))


def _require_stored(cutover: Cutover, again: bool) -> None:
    if cutover.holds_secret:
        raise UserError(
            f"{cutover.label} was rotated, but the command did not store its secret."
            f" {cutover.command_failure} Deliveries fail until it is stored, and Hookwatch keeps it until then."
            f" Run this again{' without --again' if again else ''} for that endpoint to store the same secret,"
            " or get it from “Rotate secret” on the endpoint’s page."
            " The command’s output is hidden, since it may hold the secret. To read it, add 2>FILE to the command."
        )
    if cutover.step is not CutoverStep.DEPLOY:
        raise UserError(
            f"No secret came back for {cutover.label}. {cutover.call and cutover.call.error}"
            " The old one may be dead. Run this with --again to rotate it again."
        )
    _say(f"{cutover.label}: rotated, and the command stored the secret.")


def _verify(cutover: Cutover, endpoint: Endpoint, wait: int) -> None:
    if not wait:
        _say(f"{endpoint.label}: not verified, because of --wait 0.")
    elif not endpoint.connection.can(Capability.HISTORY):
        provider = endpoint.connection.profile.label
        _say(
            f"{endpoint.label}: not verified. {provider} gives no evidence, so finish the checklist from your logs."
        )
        return
    else:
        _say(f"{endpoint.label}: waiting up to {wait} s for a successful delivery.")
        proof = unattended.wait_for_proof(cutover, endpoint, wait)
        if proof is None:
            raise UserError(
                f"No delivery has verified the new secret of {endpoint.label}."
                " Check the receiver. The checklist stays open."
            )
        _say(f"{endpoint.label}: verified by delivery {proof.provider_id}.")
    if cutover.reason is CutoverReason.LEAKED:
        _say(f"{endpoint.label}: the checklist stays open. Check the receiver’s log there.")
    else:
        closing.close_unattended(cutover, COMMAND_LINE)


@contextmanager
def _stopping_gently() -> Iterator[None]:
    """A signal ends a command or a wait, but lets a call finish: its reply holds the only copy of a secret."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, lambda *_: stopping.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _say(line: str) -> None:
    click.echo(one_line(line))
