"""The `simulate` command, which sends signed events to a receiver on this machine."""

import time
from dataclasses import dataclass
from difflib import get_close_matches

import click

from dashboard.simulator.samples import FORMATS, SampleFormat, checks
from dashboard.simulator.sending import AttemptResult, is_loopback, post

SECRET_VARIABLE = "WEBHOOK_SECRET"
SHOWN_CHARACTERS = 200
FAILURES = {
    "timeout": "no answer in time",
    "refused": "connection refused",
    "tls": "TLS handshake failed",
    "reset": "no HTTP answer",
}


@click.command()
@click.option("--to", "url", required=True, metavar="URL", help="Your receiver, on localhost.")
@click.option("--provider", type=click.Choice(list(FORMATS), case_sensitive=False), default="ishtaran")
@click.option("--secret", envvar=SECRET_VARIABLE, show_envvar=True, help="The secret your receiver expects.")
@click.option("--event-type", help="By default settlement.executed, or transfer.completed for ARi.")
@click.option("--count", type=click.IntRange(min=1), default=1, help="How many events to send.")
@click.option("--check", is_flag=True, help="Test what the receiver accepts and refuses.")
@click.option(
    "--speed",
    type=click.IntRange(min=1),
    default=3600,
    show_default=True,
    help="How many times faster than the provider to retry.",
)
def simulate(
    url: str, provider: str, secret: str | None, event_type: str | None, count: int, check: bool, speed: int
) -> None:
    """Send signed events to your own receiver."""
    if not is_loopback(url):
        raise click.ClickException("--to must be a loopback URL, such as http://localhost:3000/hooks.")
    if not secret:
        raise click.ClickException(f"Give the receiver's signing secret with --secret or {SECRET_VARIABLE}.")
    sender = Sender(url, secret, FORMATS[provider], _known_type(FORMATS[provider], event_type))
    if check:
        sender.check()
        return
    for _ in range(count):
        sender.deliver(speed)
    click.echo(f"Delivered {count} {'event' if count == 1 else 'events'}.")


@dataclass(frozen=True)
class Sender:
    url: str
    secret: str
    format: SampleFormat
    event_type: str

    def deliver(self, speed: int) -> None:
        sample, limit = self.format.sample(self.event_type), self.format.max_attempts
        for attempt in range(1, limit + 1):
            # Only the waits are shortened: the receiver checks the timestamp against the real time.
            outcome = post(self.url, sample(self.secret, int(time.time())), self.format.timeout)
            click.echo(f"{self.event_type}  attempt {attempt}  {_describe(outcome)}")
            if outcome.accepted:
                return
            if attempt < limit:
                time.sleep(self.format.wait_after(attempt).total_seconds() / speed)
        raise click.ClickException(f"Not delivered after {limit} attempts: {_describe(outcome)}")

    def check(self) -> None:
        failed = []
        for index, check in enumerate(checks(lambda: self.format.sample(self.event_type), self.secret)):
            outcome = post(self.url, check.message, self.format.timeout)
            passed = outcome.status is not None and outcome.accepted == check.should_accept
            duty = f"{'accept' if check.should_accept else 'refuse'} {check.name}"
            click.echo(f"{'pass' if passed else 'FAIL'}  {duty:<24}  {_describe(outcome)}")
            if not passed:
                failed.append(duty)
                # The refusals of a receiver that turns down a good request prove nothing.
                if index == 0:
                    break
        if failed:
            raise click.ClickException(f"The receiver did not {' or '.join(failed)}.")
        click.echo("The receiver passed every check.")


def _known_type(format: SampleFormat, event_type: str | None) -> str:
    if event_type is None or event_type in format.event_types:
        return event_type or format.usual_type
    nearest = get_close_matches(event_type, format.event_types, n=3, cutoff=0)
    raise click.ClickException(f"Unknown event type {event_type!r}. The nearest are {', '.join(nearest)}.")


def _describe(outcome: AttemptResult) -> str:
    if outcome.failure:
        return FAILURES[outcome.failure]
    return f"HTTP {outcome.status} {_inert(outcome.reply)}".rstrip()


def _inert(reply: str) -> str:
    """One line that cannot steer a terminal."""
    text = " ".join(reply.split())[:SHOWN_CHARACTERS]
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
