"""`user` and `token`."""

import sys

import click

from dashboard import settings
from dashboard.accounts import actions, links, queries, second_factor, tokens
from dashboard.accounts.models import Role, User
from dashboard.audit.models import COMMAND_LINE
from dashboard.core import installation
from dashboard.core.errors import NotFound
from dashboard.entrypoints.cli.context import DEFAULT_PORT, enter_app
from dashboard.entrypoints.cli.review import review

DEFAULT_ADDRESS = f"http://127.0.0.1:{DEFAULT_PORT}"

role_option = click.option("--role", type=click.Choice(Role, case_sensitive=False), required=True)


@click.group(commands=[review])
def user() -> None:
    """Add users, reset their passwords or second factors, and review them after a restore."""


@user.command()
@click.argument("email")
@role_option
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
def add(email: str, role: Role, password_stdin: bool) -> None:
    """Add a user."""
    enter_app()
    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    else:
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    click.echo(f"Added {actions.add_user(email, role, password, COMMAND_LINE).email} as {role}.")


@user.command()
@click.argument("email")
def reset(email: str) -> None:
    """End a user's password and sessions, and print a one-time link to choose a new password.

    The link signs them in even while passwords are turned off.
    """
    enter_app()
    found = _user(email)
    address = settings.current().public_url or installation.current().served_at or DEFAULT_ADDRESS
    click.echo(f"{address}/welcome/{links.reset_password(found, COMMAND_LINE)}")


@user.command()
@click.argument("email")
def reset_second_factor(email: str) -> None:
    """Remove a user's second factor, and end their sessions."""
    enter_app()
    click.echo(f"{second_factor.reset(_user(email).id, COMMAND_LINE).email} has no second factor now.")


def _user(email: str) -> User:
    if found := queries.user_by_email(email):
        return found
    raise NotFound(f"There is no user {email}.")


@click.group()
def token() -> None:
    """Create and revoke API tokens."""


@token.command()
@click.argument("name")
@role_option
@click.option("--expires-in", "days", type=int, metavar="DAYS", help="Without it, the token never expires.")
def create(name: str, role: Role, days: int | None) -> None:
    """Print a new API token. It is not shown again."""
    enter_app()
    click.echo(tokens.create(name, role, COMMAND_LINE, days))


@token.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Revoke an API token."""
    enter_app()
    tokens.revoke(name, COMMAND_LINE)
    click.echo("Revoked.")
