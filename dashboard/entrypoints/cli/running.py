"""`serve`, `worker` and `sync`."""

import click

from dashboard import settings
from dashboard.accounts import links
from dashboard.core.errors import UserError
from dashboard.core.i18n import ngettext
from dashboard.core.text import one_line
from dashboard.entrypoints import server
from dashboard.entrypoints.cli.context import enter_app, load_app
from dashboard.entrypoints.cli.syncing import sync_and_follow_up
from dashboard.entrypoints.worker import work
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events import queries as events
from dashboard.mirror.sync.models import Pass

DEFAULT_PORT = 8000

port_option = click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@port_option
@click.option("--no-worker", is_flag=True, help="Serve pages only; run `hookwatch worker` elsewhere.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Run the dashboard and its worker."""
    app = load_app()
    listener = server.listen(host.strip(), port)
    with app.app_context():
        address = settings.current().public_url or server.address_of(listener)
        click.echo(f"Hookwatch is at {address}")
        if token := links.set_up_token():
            click.echo(f"Create the first admin with this one-time link:\n  {address}/welcome/{token}")
        for connection in connections.live():
            if not (connection.watch_only or events.history(connection)):
                click.echo(
                    f"Capture is off for {one_line(connection.name)}. It lets you replay lost events, and see"
                    f" which payments an outage hit. Turn it on at {address}/capture"
                )
    server.serve(app, listener, worker=not no_worker)


@click.command()
def worker() -> None:
    """Run the worker alone: sync, redelivery jobs and periodic tasks."""
    work(load_app())


@click.command()
@click.option("--connection", metavar="NAME", help="Only this connection.")
def sync(connection: str | None) -> None:
    """Make one full pass of everything. Fails if any part did."""
    enter_app()
    chosen = connections.chosen(connection)
    todo = [chosen] if chosen else connections.live()
    if not todo:
        raise UserError(settings.no_connection_advice())
    passes = sync_and_follow_up(todo)
    problems = [f"{_subject(done)}: {problem}" for done in passes if (problem := _problem(done))]
    for done in passes:
        if not done.error:
            rows = ngettext("%(num)s row", "%(num)s rows", done.rows)
            click.echo(f"{_subject(done)}: {rows} read, {done.written:,} changed")
    if problems:
        raise UserError(problems[0] + (f" ({len(problems) - 1} more failed.)" if problems[1:] else ""))


def _problem(done: Pass) -> str | None:
    if done.error:
        return str(done.error)
    if done.task.missing:
        lacks = ngettext("%(num)s known delivery", "%(num)s known deliveries", done.task.missing)
        return f"The list lacks {lacks}. See the Sync page."
    if done.unreadable:
        rows = ngettext("%(num)s unreadable row", "%(num)s unreadable rows", done.unreadable)
        return f"{rows} skipped; the rest were stored."
    return None


def _subject(done: Pass) -> str:
    task = done.task
    return one_line(f"{task.connection.name}, {task.endpoint.label if task.endpoint else 'endpoints'}")
