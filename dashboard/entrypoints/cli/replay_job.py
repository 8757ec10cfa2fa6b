"""`replay-job`: runs a replay in this process, so it needs no server."""

import os
import sys
from collections.abc import Sequence

import click

from dashboard.audit.models import COMMAND_LINE
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import ngettext
from dashboard.core.text import one_line
from dashboard.entrypoints.cli import jobs
from dashboard.entrypoints.cli.context import enter_app
from dashboard.entrypoints.cli.filters import filter_options, read_filter
from dashboard.ledger import crashes
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS
from dashboard.mirror.replays import coverage
from dashboard.operations.recovery import previews as job_previews
from dashboard.operations.recovery import queries, time_outs
from dashboard.operations.recovery.models import DEFAULT_PACE, Job
from dashboard.operations.recovery.replay import actions, planning, previews
from dashboard.providers.pasted import pasted_ids

SECRET_VARIABLE = "WEBHOOK_SECRET"


@click.command("replay-job")
@click.argument("ids", nargs=-1)
@filter_options(FOR_DEAD_LETTERS)
@click.option("--target", metavar="ID", help="The endpoint to send to. By default, the one that missed them.")
@click.option("--event", "events", metavar="ID", multiple=True, help="A captured event. May repeat.")
@click.option(
    "--again", type=click.IntRange(1, 999_999_999), metavar="JOB", help="What is left of that replay."
)
@click.option("--cancelled/--no-cancelled", default=True, help="Whether a filter takes cancelled deliveries.")
@click.option(
    "--include-uncertain", is_flag=True, help="Also send the events that your app may already have."
)
@click.option(
    "--secret-stdin", is_flag=True, help=f"Read the secret from standard input, not {SECRET_VARIABLE}."
)
@jobs.time_outs_option
@click.option("--per-second", type=float, default=DEFAULT_PACE, show_default=True)
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing.")
@click.option("--yes", is_flag=True, help="Do not ask. It never sends what is uncertain or unconfirmed.")
def replay_job(
    ids: Sequence[str],
    target: str | None,
    events: Sequence[str],
    again: int | None,
    cancelled: bool,
    include_uncertain: bool,
    secret_stdin: bool,
    leave_out_timed_out: bool,
    per_second: float,
    dry_run: bool,
    yes: bool,
    **options: Sequence[str],
) -> None:
    """Send Hookwatch's copies of the events that --endpoint missed: all, those of IDS, or those of a filter."""
    enter_app()
    if secret_stdin and list(ids) == ["-"]:
        raise BadInput(f"Standard input can hold the ids or the secret. Put the secret in {SECRET_VARIABLE}.")
    secret = sys.stdin.readline() if secret_stdin else os.environ.get(SECRET_VARIABLE, "")
    crashes.close_overdue(coverage.following)
    job = planning.finish(_choose(ids, target, events, again, cancelled, options))
    if leave_out_timed_out:
        time_outs.leave_out(job)
    size = job.total + (sum(queries.doubts(job).values()) if include_uncertain else 0)
    _print_preview(job, include_uncertain, has_secret=bool(secret.strip()))
    if dry_run:
        job_previews.discard(job)
        return
    if size and not job.note and not secret.strip() and sys.stdin.isatty():
        secret = click.prompt("Signing secret", hide_input=True, err=True)
    if not secret.strip():
        raise UserError(
            f"Nothing was sent. Give the target's secret in {SECRET_VARIABLE}, or with --secret-stdin."
        )
    if size and not job.note and not yes:
        jobs.confirm(f"Replay {_events(size)}?", "replay")
    actions.start(job, COMMAND_LINE, secret, per_second, include_uncertain=include_uncertain)
    endpoint = job.route[0].provider_id
    anyway = f"hookwatch replay-job --endpoint {endpoint} --again {job.id} --include-uncertain"
    jobs.run_to_the_end(job, "Replaying", anyway)


def _choose(
    ids: Sequence[str],
    target_id: str | None,
    events: Sequence[str],
    again: int | None,
    cancelled: bool,
    options: dict[str, Sequence[str]],
) -> Job:
    filters = read_filter(options, FOR_DEAD_LETTERS)
    earlier = queries.get(again) if again else None
    source, target = previews.route(filters, target_id, earlier)
    filtered = any(values for name, values in options.items() if name not in ("connection", "endpoint"))
    if sum(map(bool, (ids, events, again, filtered))) > 1:
        raise BadInput("Give only one of ids, --event, --again and a filter.")
    if earlier:
        return previews.again(earlier, COMMAND_LINE, target)
    if events:
        return previews.by_event_ids(events, source, COMMAND_LINE, target)
    if ids:
        text = sys.stdin.read() if list(ids) == ["-"] else " ".join(ids)
        return previews.by_ids(pasted_ids(text), None, COMMAND_LINE, target, source=source)
    return previews.by_filter(filters, COMMAND_LINE, target, cancelled=cancelled)


def _events(count: int) -> str:
    return ngettext("%(num)s event", "%(num)s events", count)


def _print_preview(job: Job, include_uncertain: bool, has_secret: bool) -> None:
    source, target = job.route
    lines = [
        f"{_events(job.total)} that {source.label} missed on {job.connection.name}, to {target.address}."
    ]
    lines += jobs.preview_lines(job)
    verdict = "Also sent" if include_uncertain else "Not sent without --include-uncertain"
    lines += [f"{verdict}: {_events(count)}. {doubt}" for doubt, count in queries.doubts(job).items()]
    lines += [str(job.note)] if job.note else []
    lines += [] if has_secret else [f"The signing secret is missing: {SECRET_VARIABLE} is not set."]
    click.echo("\n  ".join(map(one_line, lines)))
