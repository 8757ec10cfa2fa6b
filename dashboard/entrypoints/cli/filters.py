"""The pages' filters, as options."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import click

from dashboard.core.errors import BadInput
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.payments.searching import PayloadFilter

F = TypeVar("F", bound=Callable[..., Any])

OPTIONS = {
    "connection": ("--connection", "NAME", "Only this connection. An archived one must be named."),
    "endpoint": ("--endpoint", "ID", "Only this endpoint. May repeat."),
    "eventType": ("--event-type", "TYPE", "An event type, or a family such as 'withdrawal.*'. May repeat."),
    "status": ("--status", "STATUS", "Such as retrying or dead_letter. May repeat."),
    "state": ("--state", "STATE", "Such as open or recovered. By default, the unresolved ones."),
    "cause": ("--cause", "CAUSE", "Such as http-503 or timeout."),
    "q": (
        "--search",
        "TEXT",
        "A delivery's id, a dead letter's business id, or words of an error or its cause.",
    ),
    "from": ("--from", "TIME", "Created at or after this time, such as 2026-09-10T12:00:00Z."),
    "to": ("--to", "TIME", "Created before this time."),
    "failedSince": ("--failed-since", "TIME", "Last failed at or after this time."),
    "incident": ("--incident", "NUMBER", "Only the dead letters of this incident."),
    "suspension": ("--suspension", "NUMBER", "Only the events lost in this suspension."),
}


def filter_options(names: Sequence[str]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for name in reversed(names):
            flag, metavar, text = OPTIONS[name]
            command = click.option(flag, name.lower(), metavar=metavar, multiple=True, help=text)(command)
        return command

    return decorate


def read_filter(options: Mapping[str, Sequence[str]], names: Sequence[str]) -> Filter:
    """The filter that the options spell. A blank one is refused: it is most likely an unset shell variable."""
    pairs = [(name, value) for name in names for value in options[name.lower()]]
    for name, value in pairs:
        if not value.strip():
            raise BadInput(f"{OPTIONS[name][0]} is empty.")
    return PayloadFilter(pairs, names)
