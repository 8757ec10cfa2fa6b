"""`backup`, `restore`, `restored`, `key` and `move-to-postgresql`."""

import sys
from pathlib import Path

import click

from dashboard import settings
from dashboard.accounts import holds
from dashboard.core import key_files
from dashboard.core.errors import BadInput, UserError
from dashboard.entrypoints import logs
from dashboard.entrypoints.cli.context import enter_app
from dashboard.maintenance import backups, keys, messages, moving

FILE = click.Path(dir_okay=False, path_type=Path)
AFTER_RESTORE = (
    f"{messages.restored()} Start Hookwatch, or run `hookwatch sync`.\n"
    "Jobs are paused, and everyone is signed out."
)
CARRIED_OVER = (
    "Users, API tokens, connections, alert settings, rotations, capture, dismissals, redeliveries"
    " and the audit log"
    " were carried over from it."
)
AS_AT_THE_BACKUP = (
    "Watch-only, alert settings and dismissals are as they were at the backup: repeat any change made since."
    " A secret that was rotated since is not known here: check that each receiver has the current one."
)
ERASE_AGAIN = "Any payloads that were erased since the backup are back. Erase them again."
TO_REVIEW = "No user or API token works until you run `hookwatch user review`."
AFTER_RESET = (
    "The stored secrets are forgotten. Enter each connection’s password, channel’s URL and the heartbeat again,"
    " unless they come from the settings, and rotate capture’s secret."
)


@click.command()
@click.argument("file", type=FILE)
@click.option("--overwrite", is_flag=True, help="Replace FILE, once the new copy is complete.")
def backup(file: Path, overwrite: bool) -> None:
    """Copy the SQLite database to FILE. Hookwatch may be running."""
    loaded = settings.load()
    backups.back_up(loaded, file.expanduser(), overwrite=overwrite)
    source = "HOOKWATCH_SECRET_KEY" if loaded.secret_key else loaded.data_dir / key_files.CURRENT
    click.echo(f"Backed up to {file}.")
    click.echo(f"The key is not in the backup, whose secrets and payloads need it. Save {source} separately.")


@click.command()
@click.argument("file", type=FILE)
@click.option("--key-file", type=FILE, help="The key that FILE was made with, if it is not the current one.")
@click.option(
    "--without-key", is_flag=True, help="If that key is lost: forget the backup's secrets and payloads."
)
@click.option("--no-carry-over", is_flag=True, help="Take nothing from the database that is replaced.")
def restore(file: Path, key_file: Path | None, without_key: bool, no_carry_over: bool) -> None:
    """Replace the SQLite database with the backup FILE. The one that it replaces is kept."""
    its_key = key_files.read(key_file.expanduser()) if key_file else None
    if key_file and not its_key:
        raise BadInput(f"There is no key in {key_file}.")
    kept, caught_up, erasures_kept = backups.restore(
        settings.load(), file.expanduser(), its_key=its_key, without_key=without_key, carry=not no_carry_over
    )
    if kept:
        click.echo(f"The database that was here is now {kept}.")
    click.echo(CARRIED_OVER if caught_up else AS_AT_THE_BACKUP)
    if not erasures_kept:
        click.echo(ERASE_AGAIN)
    _hold()


@click.command()
def restored() -> None:
    """Run this after pg_restore or a snapshot, before Hookwatch starts."""
    backups.mark_restored(settings.load())
    click.echo(AS_AT_THE_BACKUP)
    click.echo(ERASE_AGAIN)
    _hold()


@click.group()
def key() -> None:
    """Change the secret key, or go on without one that is lost."""


@key.command()
@click.option("--key-stdin", is_flag=True, help="Read the new HOOKWATCH_SECRET_KEY from standard input.")
def change(key_stdin: bool) -> None:
    """Encrypt every stored secret and payload with a new key. Everyone is signed out."""
    loaded = settings.load()
    if loaded.secret_key or key_stdin:
        keys.change_to(loaded, _new_key(key_stdin))
        click.echo("Changed. Set HOOKWATCH_SECRET_KEY to the new key. Earlier backups need the old one.")
    else:
        kept = keys.change_file(loaded)
        click.echo(f"Changed. Save {loaded.data_dir / key_files.CURRENT}. Earlier backups need {kept}.")


@key.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
def reset(yes: bool) -> None:
    """When the key is lost: keep the history and the users, and forget every stored secret and payload."""
    loaded = settings.load()
    loss = keys.preview_reset(loaded)
    click.echo(
        "A reset forgets every stored secret, and the payloads that need the lost key, with their ids and amounts.\n"
        f"Payloads that would be lost: {loss.payloads:,}\n"
        f"Unresolved dead letters that may need them for a replay: {loss.dead_letters:,}"
    )
    if not yes:
        if not sys.stdin.isatty():
            raise UserError("Nothing was reset. Add --yes to forget them for good.")
        click.confirm("Forget them for good?", abort=True)
    keys.reset(loaded)
    click.echo(AFTER_RESET)


@click.command()
def move_to_postgresql() -> None:
    """Copy the SQLite database into the empty one at HOOKWATCH_DATABASE_URL."""
    counts = moving.move(settings.load())
    click.echo(
        f"Moved {sum(counts.values()):,} rows. Deliveries: {counts['deliveries']:,}."
        f" Users: {counts['users']:,}. Audit entries: {counts['audit_entries']:,}."
    )
    click.echo("Start Hookwatch with these settings. The SQLite file is kept, and no longer opens.")


def _hold() -> None:
    """Starting the app on a copy is what puts it on hold."""
    logs.silence_warnings()
    enter_app()
    click.echo(AFTER_RESTORE)
    if holds.waiting():
        click.echo(TO_REVIEW)


def _new_key(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().strip()
    return str(click.prompt("New key", hide_input=True, confirmation_prompt=True, err=True)).strip()
