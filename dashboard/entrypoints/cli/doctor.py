"""`doctor`: says why a signature does not verify. It opens no database, and reads no setting."""

import sys
from typing import BinaryIO

import click

from dashboard.core.errors import BadInput, UserError
from dashboard.providers.doctor import MAX_BODY, MAX_HEADERS, arrival_time, diagnose, explain, require_small
from dashboard.providers.registry import PROVIDERS

SECRET_VARIABLE = "WEBHOOK_SECRET"


@click.command()
@click.option(
    "--provider",
    type=click.Choice(list(PROVIDERS), case_sensitive=False),
    help="By default, the headers decide.",
)
@click.option("--secret", envvar=SECRET_VARIABLE, show_envvar=True, help="Asked for if it is not given.")
@click.option("--header", "-H", "lines", multiple=True, metavar="'NAME: VALUE'", help="May be repeated.")
@click.option("--headers", type=click.File("rb"), help="A file that holds the headers.")
@click.option(
    "--body", type=click.File("rb"), required=True, help="A file with the raw body, or - for stdin."
)
@click.option("--at", metavar="TIME", help="When the request arrived, in RFC 3339. By default, now.")
def doctor(
    provider: str | None,
    secret: str | None,
    lines: tuple[str, ...],
    headers: BinaryIO | None,
    body: BinaryIO,
    at: str | None,
) -> None:
    """Check a webhook's signature, and name the cause if it fails."""
    arrived_at = arrival_time(at or "")
    if not (lines or headers):
        raise BadInput("Give the request’s headers with --header or --headers.")
    require_small(raw := body.read(MAX_BODY + 1))
    text = "\n".join([*lines, headers.read(MAX_HEADERS).decode(errors="replace") if headers else ""])
    diagnosis = diagnose(provider, secret or _ask_for_secret(), text, raw, arrived_at)
    for each in explain(diagnosis):
        click.echo(f"{each.title}\n  {each.advice}")
    label = diagnosis.provider.profile.label
    if not diagnosis.valid:
        raise UserError(f"A receiver for {label} must refuse this request.")
    click.echo(f"Valid. A receiver for {label} should accept this request.")


def _ask_for_secret() -> str:
    if not sys.stdin.isatty():
        raise BadInput(f"Give the signing secret with {SECRET_VARIABLE} or --secret.")
    return str(click.prompt("Signing secret", hide_input=True, err=True))
