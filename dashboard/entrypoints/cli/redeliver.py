"""`redeliver`: runs a job in this process, so it needs no server."""

import sys
from collections.abc import Sequence

import click

from dashboard.audit.models import COMMAND_LINE
from dashboard.core import clock
from dashboard.core.errors import BadInput
from dashboard.core.i18n import duration, ngettext
from dashboard.core.text import one_line
from dashboard.entrypoints.cli import jobs
from dashboard.entrypoints.cli.context import enter_app
from dashboard.entrypoints.cli.filters import filter_options, read_filter
from dashboard.ledger import crashes
from dashboard.mirror.deliveries.filters import SHARED
from dashboard.mirror.replays import coverage
from dashboard.operations.recovery import actions, previews, queries, time_outs
from dashboard.operations.recovery.models import DEFAULT_PACE, Job, Purpose
from dashboard.operations.recovery.summary import RISK
from dashboard.providers.pasted import pasted_ids


@click.command()
@click.argument("ids", nargs=-1)
@filter_options(SHARED)
@click.option("--all", "everything", is_flag=True, help="Every open dead letter.")
@click.option("--unconfirmed", is_flag=True, help="The unconfirmed dead letters, in place of the open ones.")
@click.option(
    "--held-in",
    type=click.IntRange(1, 999_999_999),
    metavar="JOB",
    help="The dead letters that job held back.",
)
@click.option(
    "--accept-duplicates",
    is_flag=True,
    help="Send what is held back or unconfirmed, although your app may then process it twice.",
)
@jobs.time_outs_option
@click.option("--per-second", type=float, default=DEFAULT_PACE, show_default=True)
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing.")
@click.option("--yes", is_flag=True, help="Do not ask. It never sends what is unconfirmed or held back.")
def redeliver(
    ids: Sequence[str],
    everything: bool,
    unconfirmed: bool,
    held_in: int | None,
    accept_duplicates: bool,
    leave_out_timed_out: bool,
    per_second: float,
    dry_run: bool,
    yes: bool,
    **options: Sequence[str],
) -> None:
    """Redeliver dead letters, chosen by IDS ("-" reads them from standard input) or by filter."""
    enter_app()
    crashes.close_overdue(coverage.following)
    job = _choose(ids, everything, unconfirmed, held_in, options)
    if leave_out_timed_out:
        time_outs.leave_out(job)
    if job.total or dry_run:
        _print_preview(job)
    if accept_duplicates and job.held_in:
        click.echo(str(RISK))
    if dry_run:
        previews.discard(job)
        return
    if job.total and not yes:
        jobs.confirm(f"Redeliver {_size(job)}?", "redeliver")
    actions.start(job, COMMAND_LINE, per_second, accept_duplicates=accept_duplicates)
    jobs.run_to_the_end(job, "Redelivering", f"hookwatch redeliver --held-in {job.id} --accept-duplicates")


def _choose(
    ids: Sequence[str],
    everything: bool,
    unconfirmed: bool,
    held_in: int | None,
    options: dict[str, Sequence[str]],
) -> Job:
    filters = read_filter({**options, "state": ["unconfirmed"] if unconfirmed else []}, (*SHARED, "state"))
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
    if job.decides_unconfirmed:
        lines.append("Unconfirmed: your app may have got them. They are sent only with --accept-duplicates.")
    click.echo("\n  ".join(map(one_line, lines + jobs.preview_lines(job))))
