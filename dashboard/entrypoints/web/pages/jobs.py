"""Bulk redelivery and dismissal: choosing, the preview, and the job's page."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.core.paging import PAGE_SIZE
from dashboard.entrypoints.web import forms, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.protection import MAX_CHOICE_BYTES
from dashboard.entrypoints.web.replies import go_back, go_to
from dashboard.mirror.deliveries import health
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter, pasted_ids
from dashboard.operations.recovery import actions, brake, choosing, dismissing, outcomes, queries
from dashboard.operations.recovery.models import Job, JobState, Purpose
from dashboard.operations.recovery.outcomes import TROUBLED, ItemOutcome
from dashboard.operations.recovery.statement import statement

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")

LISTED = 200


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    page = queries.page(scope.connection(), request.args.get("cursor"), htmx.page_size())
    return htmx.render("jobs/index.html", page=page, jobs=outcomes.progress_of(page.items))


@blueprint.post("/matching")
@requires(Role.OPERATOR)
def choose_matching() -> ResponseReturnValue:
    pairs = scope.pairs()
    if "before" in request.form:
        if not request.form["before"].strip():
            raise BadInput("Choose the date first.")
        pairs.append(("to", request.form["before"]))
    return go_to(page_of(choosing.by_filter(Filter(pairs, FOR_DEAD_LETTERS), _purpose(), actor())))


@blueprint.post("/ticked")
@requires(Role.OPERATOR)
def choose_ticked() -> ResponseReturnValue:
    return go_to(page_of(_choose_ids()))


@blueprint.route("/paste", methods=["GET", "POST"])
@requires(Role.OPERATOR, max_bytes=MAX_CHOICE_BYTES)
def paste() -> ResponseReturnValue:
    if request.method != "POST":
        connections = [each for each in scope.shown_connections() if each.can("history")]
        return render_template("jobs/paste.html", connections=connections)
    return go_to(page_of(_choose_ids()))


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> str:
    job = queries.get(id)
    if job.state is JobState.PREVIEW:
        return render_template("jobs/preview.html", **_preview(job))
    progress = outcomes.progress(job)
    fate = request.args.get("fate")
    if fate is not None and fate not in list(ItemOutcome):
        raise BadInput(f"That is not a known fate. Choose from {', '.join(ItemOutcome)}.")
    return htmx.render(
        "jobs/show.html",
        job=job,
        connection=job.connection,
        progress=progress,
        fate=fate,
        items=list(
            outcomes.items(job, [ItemOutcome(fate)] if fate else [*TROUBLED, ItemOutcome.LAPSED], LISTED)
        ),
        omissions=queries.omissions(job, LISTED),
        omitted=queries.count_omissions(job),
        still_held=queries.still_held(job) if progress.fates[ItemOutcome.HELD] else 0,
        listed=LISTED,
        statement=statement(progress) if job.finished_at and job.purpose is Purpose.REDELIVER else None,
    )


@blueprint.post("/<key:id>/start")
@requires(Role.OPERATOR)
def start(id: int) -> ResponseReturnValue:
    job = queries.get(id)
    if job.purpose is Purpose.DISMISS:
        dismissing.dismiss_all(job, request.form["reason"], actor(), forms.seen())
    else:
        actions.start(job, actor(), request.form.get("per_second", 0.0, type=float), seen=forms.seen())
    return go_to(page_of(job))


@blueprint.post("/<key:id>/held/<any(check, send):verb>")
@requires(Role.OPERATOR)
def retry_held(id: int, verb: str) -> ResponseReturnValue:
    """A new job takes what this one held back. It checks the provider's list again, or sends without it."""
    if verb == "send" and "accept" not in request.form:
        raise BadInput("Tick the box to accept that these events may be processed twice.")
    job = choosing.held_in(queries.get(id), actor())
    actions.start(job, actor(), job.per_second, accept_duplicates=verb == "send", seen=forms.seen())
    return go_to(page_of(job))


@blueprint.post("/<key:id>/<any(pause, resume, regardless, cancel, undo):verb>")
@requires(Role.OPERATOR)
def steer(id: int, verb: str) -> ResponseReturnValue:
    job, seen = queries.get(id), forms.seen()
    if verb == "undo":
        dismissing.undo_all(job, actor(), seen)
        return go_back(f"The dismissals of job {job.id} are undone on {job.connection.name}.")
    if verb == "pause":
        actions.pause(job, actor(), seen)
    elif verb == "cancel":
        actions.cancel(job, actor(), seen=seen)
    else:
        actions.resume(job, actor(), regardless=verb == "regardless", seen=seen)
    return go_back(f"Job {job.id} on {job.connection.name} is {job.state}.")


def _choose_ids() -> Job:
    ids = pasted_ids(" ".join(request.form.getlist("ids")))
    return choosing.by_ids(ids, scope.connection(), _purpose(), actor())


def _purpose() -> Purpose:
    try:
        return Purpose(request.form["purpose"])
    except ValueError:
        raise BadInput("Choose whether to redeliver or to dismiss.") from None


def _preview(job: Job) -> dict[str, object]:
    preview = queries.preview(job)
    return {
        "job": job,
        "connection": job.connection,
        "preview": preview,
        "rows": [item for item, _ in outcomes.items(job, [ItemOutcome.QUEUED])]
        if job.total <= PAGE_SIZE
        else [],
        "healths": health.of(preview.endpoints),
        "omissions": queries.omissions(job, LISTED),
        "omitted": queries.count_omissions(job),
        "takes": outcomes.time_for(job.total, job.per_second),
        "brake": brake,
    }
