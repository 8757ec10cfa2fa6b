"""`user review`. It is a command and not a page, since any admin in a backup may be one who has been removed."""

import sys

import click

from dashboard.accounts import actions, holds, tokens
from dashboard.accounts.models import ApiToken, User
from dashboard.audit.models import COMMAND_LINE
from dashboard.core.errors import NotFound, UserError
from dashboard.core.text import one_line
from dashboard.entrypoints.cli.context import enter_app

AFTERWARDS = (
    "Roles and passwords are as they were at the backup. Change a role on the Users page,"
    " and end a password with `hookwatch user reset`."
)


@click.command()
@click.option("--remove", "names", metavar="NAME", multiple=True, help="A user's email, or a token's name.")
@click.option("--yes", is_flag=True, help="Keep all the others, and do not ask.")
def review(names: tuple[str, ...], yes: bool) -> None:
    """After a restore: decide which users and API tokens work again."""
    enter_app()
    waiting = holds.waiting()
    unwanted = _named(names, waiting)
    if not waiting:
        click.echo("No user or API token is waiting for a review.")
        return
    for who in waiting:
        click.echo(_describe(who))
    if not yes:
        if not sys.stdin.isatty():
            raise UserError("Nothing was changed. Add --remove for each one that must go, and --yes.")
        unwanted += [who for who in waiting if who not in unwanted and not _wanted(who)]
    kept = [who for who in waiting if who not in unwanted]
    for who in unwanted:
        if isinstance(who, User):
            actions.remove_user(who.id, COMMAND_LINE)
        else:
            tokens.revoke_by_id(who.id, COMMAND_LINE)
    holds.release(kept, COMMAND_LINE)
    click.echo(f"Kept {len(kept):,} and removed {len(unwanted):,}. {AFTERWARDS}")


def _named(names: tuple[str, ...], waiting: list[User | ApiToken]) -> list[User | ApiToken]:
    """A mistyped name must not leave its owner with access."""
    typed = {one_line(name).casefold() for name in names}
    if unknown := typed - {_name(who).casefold() for who in waiting}:
        raise NotFound(f"Nothing was changed: no user or token named “{min(unknown)}” is waiting.")
    return [who for who in waiting if _name(who).casefold() in typed]


def _wanted(who: User | ApiToken) -> bool:
    return click.confirm(f"Keep {_name(who)} as {who.role}?", default=None)


def _name(who: User | ApiToken) -> str:
    return who.email if isinstance(who, User) else who.name


def _describe(who: User | ApiToken) -> str:
    if isinstance(who, User):
        return f"user   {who.role:<9} {who.email}"
    return f"token  {who.role:<9} {who.name} (created by {who.created_by})"
