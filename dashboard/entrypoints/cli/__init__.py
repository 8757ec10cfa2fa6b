"""The `hookwatch` command. A failure is one line on standard error, and a non-zero exit."""

import gc
import sys
from importlib import import_module

import click

COMMANDS = {
    "backup": (".maintenance", "Copy the SQLite database to FILE."),
    "check": (".check", "Test what Hookwatch assumes about a provider."),
    "dead-letters": (".listing", "List the unresolved dead letters."),
    "deliveries": (".listing", "List deliveries, newest first."),
    "demo": (".demo", "Try the dashboard on simulated providers."),
    "doctor": (".doctor", "Check a webhook's signature, and say why it fails."),
    "erase": (".erase", "Erase every payload that holds ID."),
    "key": (".maintenance", "Change the secret key, or go on without a lost one."),
    "move-to-postgresql": (".maintenance", "Copy the SQLite database into PostgreSQL."),
    "redeliver": (".redeliver", "Redeliver dead letters."),
    "replay": (".replay.command", "Send captured events to your app on this machine."),
    "replay-job": (".replay_job", "Send Hookwatch's copies of missed events to an endpoint."),
    "restore": (".maintenance", "Replace the SQLite database with the backup FILE."),
    "restored": (".maintenance", "Run this after pg_restore or a snapshot."),
    "rotate": (".rotate", "Rotate signing secrets, and give each to a command."),
    "serve": (".running", "Run the dashboard and its worker."),
    "simulate": ("dashboard.simulator.command", "Send signed events to your own receiver."),
    "sync": (".syncing", "Make one full pass of everything."),
    "token": (".accounts", "Create and revoke API tokens."),
    "user": (".accounts", "Add users, and manage how they sign in."),
    "worker": (".running", "Run the worker alone."),
}
"""Each command's module, and its line in `--help`."""


class LazyGroup(click.Group):
    """Holds stand-ins, and imports a command's module only to run it."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _stand_in, rest = super().resolve_command(ctx, args)
        return name, load(name) if name else None, rest


def load(name: str) -> click.Command:
    module, _summary = COMMANDS[name]
    gc.disable()  # Imports make many objects, and next to no garbage.
    try:
        command: click.Command = getattr(import_module(module, __name__), name.replace("-", "_"))
    finally:
        gc.enable()
    return command


@click.group(
    cls=LazyGroup,
    commands=[click.Command(name, short_help=summary) for name, (_module, summary) in COMMANDS.items()],
)
@click.version_option(package_name="hookwatch")
def hookwatch() -> None:
    """Watch payment webhooks, redeliver dead letters, and rotate secrets."""


def main() -> None:
    try:
        sys.exit(hookwatch(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as help_text:
        sys.exit(help_text.format_message())
    except Exception as error:
        from dashboard.entrypoints.cli.failures import explain

        if (problem := explain(error)) is None:
            raise
    sys.exit(f"hookwatch: {problem}")
