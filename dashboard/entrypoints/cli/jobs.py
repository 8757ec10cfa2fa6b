"""What `redeliver` and `replay-job` share: a job's preview, and running it in this process."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from dashboard.audit.models import COMMAND_LINE
from dashboard.core.errors import UserError
from dashboard.core.leases import stopping
from dashboard.core.paging import PAGE_SIZE
from dashboard.core.transactions import stop_reading
from dashboard.operations.recovery import actions, intents, outcomes, queries, runner, time_outs
from dashboard.operations.recovery.models import Job, JobState
from dashboard.operations.recovery.outcomes import SENT, ItemOutcome
from dashboard.operations.recovery.summary import label, statement, warnings, why_waiting

REDRAW_SECONDS = 1.0

time_outs_option = click.option(
    "--leave-out-timed-out", is_flag=True, help="List what timed out or was cut off, and do not send it."
)


def preview_lines(job: Job) -> list[str]:
    preview = queries.preview(job)
    lines = [f"{count:,} of type {name or '(none)'}" for name, count in preview.event_types.most_common()]
    if job.total <= PAGE_SIZE:
        lines += [
            f"{item.public_id} {item.event_type}" for item, _ in outcomes.items(job, [ItemOutcome.QUEUED])
        ]
    if preview.timed_out:
        lines.append(
            f"{preview.timed_out:,} timed out or got cut off: your app may already have processed them."
        )
    return lines + [f"Left out: {each.subject}. {each.reason}" for each in queries.omissions(job)]


def confirm(question: str, verb: str) -> None:
    if not sys.stdin.isatty():
        raise UserError(f"Nothing was sent. Add --yes to {verb}.")
    click.confirm(question, abort=True)


def run_to_the_end(job: Job, doing: str, anyway: str) -> None:
    """Fails unless all that was asked for was sent. `anyway` is the command that sends what was held back."""
    _see_through(job, doing)
    click.echo(statement(outcomes.progress(job)))
    _fail_unless_all_sent(job, anyway)


def _see_through(job: Job, doing: str) -> None:
    """Run the job, or watch it if a worker took it first. A job that stops is not left holding chains."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, drawn = bar.add_task(doing, total=job.total), 0.0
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


def _fail_unless_all_sent(job: Job, anyway: str) -> None:
    if job.state is JobState.CANCELLED:
        raise UserError(f"The job stopped, and what it had not sent is open again. {job.note}")
    if (progress := outcomes.progress(job)).counts[ItemOutcome.HELD]:
        raise UserError(f"{warnings(progress)[0]} Check your app’s logs. To send them anyway, run: {anyway}")
    if unsent := list(outcomes.items(job, set(ItemOutcome) - set(SENT), limit=1)):
        item, outcome = unsent[0]
        raise UserError(f"{item.public_id}: {label(job, outcome)}. {item.reason or ''}")
    left_out = progress.left_out if job.is_replay else queries.count_omissions(job)
    if left_out > time_outs.count_left_out(job):
        raise UserError(f"{left_out:,} left out. {queries.first_omission(job)}")
