"""`redeliver`: runs a job in this process, so it needs no server."""

import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from dashboard.audit.models import COMMAND_LINE
from dashboard.core import clock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import duration, ngettext
from dashboard.core.leases import stopping
from dashboard.core.paging import PAGE_SIZE
from dashboard.core.text import one_line
from dashboard.core.transactions import stop_reading
from dashboard.entrypoints.cli.context import enter_app
from dashboard.entrypoints.cli.filters import filter_options, read_filter
from dashboard.ledger import crashes
from dashboard.mirror.deliveries import chains
from dashboard.mirror.deliveries.filters import SHARED
from dashboard.operations.recovery import actions, intents, outcomes, previews, queries, runner
from dashboard.operations.recovery.models import DEFAULT_PACE, Job, JobState, Purpose
from dashboard.operations.recovery.outcomes import SENT, ItemOutcome
from dashboard.operations.recovery.summary import LABELS, RISK, statement, warnings, why_waiting
from dashboard.providers.pasted import pasted_ids

REDRAW_SECONDS = 1.0


@click.command()
@click.argument("ids", nargs=-1)
@filter_options(SHARED)
@click.option("--all", "everything", is_flag=True, help="Every open dead letter.")
@click.option(
    "--held-in",
    type=click.IntRange(1, 999_999_999),
    metavar="JOB",
    help="The dead letters that job held back.",
)
@click.option(
    "--accept-duplicates",
    is_flag=True,
    help="With --held-in: send them although the provider's list may hide an earlier redelivery.",
)
@click.option("--per-second", type=float, default=DEFAULT_PACE, show_default=True)
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing.")
@click.option("--yes", is_flag=True, help="Do not ask. It never sends what is unconfirmed or held back.")
def redeliver(
    ids: Sequence[str],
    everything: bool,
    held_in: int | None,
    accept_duplicates: bool,
    per_second: float,
    dry_run: bool,
    yes: bool,
    **options: Sequence[str],
) -> None:
    """Redeliver dead letters, chosen by IDS ("-" reads them from standard input) or by filter."""
    enter_app()
    crashes.close_overdue(chains.following)
    job = _choose(ids, everything, held_in, options)
    if job.total or dry_run:
        _print_preview(job)
    if accept_duplicates and job.held_in:
        click.echo(str(RISK))
    if dry_run:
        previews.discard(job)
        return
    if job.total and not yes:
        if not sys.stdin.isatty():
            raise UserError("Nothing was sent. Add --yes to redeliver.")
        click.confirm(f"Redeliver {_size(job)}?", abort=True)
    actions.start(job, COMMAND_LINE, per_second, accept_duplicates=accept_duplicates)
    _see_through(job)
    click.echo(statement(outcomes.progress(job)))
    _fail_unless_all_sent(job)


def _choose(
    ids: Sequence[str], everything: bool, held_in: int | None, options: dict[str, Sequence[str]]
) -> Job:
    filters = read_filter(options, SHARED)
    if ids and (filters.narrowed or everything):
        raise BadInput("Give ids or a filter, not both.")
    if held_in and (ids or filters.narrowed or everything):
        raise BadInput("--held-in takes no ids and no filter.")
    if held_in:
        return previews.held_in(queries.get(held_in), COMMAND_LINE, filters.connection)
    if filters.narrowed or everything:
        return previews.by_filter(filters, Purpose.REDELIVER, COMMAND_LINE)
    text = sys.stdin.read() if list(ids) == ["-"] else " ".join(ids)
    return previews.by_ids(pasted_ids(text), filters.connection, Purpose.REDELIVER, COMMAND_LINE)


def _size(job: Job) -> str:
    return ngettext("%(num)s dead letter", "%(num)s dead letters", job.total)


def _print_preview(job: Job) -> None:
    preview = queries.preview(job)
    age = f", the oldest from {duration(clock.now() - preview.oldest)} ago" if preview.oldest else ""
    lines = [f"{_size(job)} on {job.connection.name}{age}."]
    lines += [f"{count:,} to {endpoint.label}" for endpoint, count in preview.endpoints.most_common()]
    lines += [f"{count:,} of type {name or '(none)'}" for name, count in preview.event_types.most_common()]
    if job.total <= PAGE_SIZE:
        lines += [
            f"{item.target.provider_id} {item.event_type}"
            for item, _ in outcomes.items(job, [ItemOutcome.QUEUED])
        ]
    if preview.timed_out:
        lines.append(f"{preview.timed_out:,} timed out: your app may already have processed them.")
    lines += [f"Left out: {each.subject}. {each.reason}" for each in queries.omissions(job)]
    click.echo("\n  ".join(map(one_line, lines)))


def _see_through(job: Job) -> None:
    """Run the job, or watch it if a worker took it first. A job that stops is not left holding chains."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, drawn = bar.add_task("Redelivering", total=job.total), 0.0
        waiting = None

        def draw() -> None:
            nonlocal drawn, waiting
            before, waiting = waiting, why_waiting(job)
            if waiting and waiting != before:
                console.print(waiting, markup=False, highlight=False, soft_wrap=True)
            if console.is_terminal and time.monotonic() - drawn > REDRAW_SECONDS:
                bar.update(task, completed=job.total - outcomes.progress(job).counts[ItemOutcome.QUEUED])
                drawn = time.monotonic()

        with _stopping_on_signals():
            while job.state is JobState.RUNNING and not stopping.is_set():
                runner.run(job.id, draw)
                draw()
                stop_reading()
                time.sleep(0.2 if job.state is JobState.RUNNING else 0)
    if job.state in (JobState.RUNNING, JobState.PAUSED):
        actions.cancel(job, COMMAND_LINE, job.note)
        intents.release(job)


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """Have a signal stop the job only after the call in flight, which would otherwise be left unconfirmed."""
    before = {
        number: signal.signal(number, lambda *_: stopping.set()) for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _fail_unless_all_sent(job: Job) -> None:
    if job.state is JobState.CANCELLED:
        raise UserError(f"The job stopped, and what it had not sent is open again. {job.note}")
    if (progress := outcomes.progress(job)).counts[ItemOutcome.HELD]:
        again = f"hookwatch redeliver --held-in {job.id} --accept-duplicates"
        raise UserError(f"{warnings(progress)[0]} Check your app’s logs. To send them anyway, run: {again}")
    if unsent := list(outcomes.items(job, set(ItemOutcome) - set(SENT), limit=1)):
        item, outcome = unsent[0]
        raise UserError(f"{item.target.provider_id}: {LABELS[outcome]}. {item.reason or ''}")
    if left_out := queries.count_omissions(job):
        raise UserError(f"{left_out:,} left out. {queries.first_omission(job)}")
