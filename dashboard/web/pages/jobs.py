"""Bulk redelivery and dismissal: choosing, the preview, and the job's page."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.deliveries import health
from dashboard.deliveries.filters import FOR_DEAD_LETTERS, Filter, pasted_ids
from dashboard.redelivery import actions, brake, choosing, dismissing, fates, queries
from dashboard.redelivery.fates import Fate
from dashboard.redelivery.models import Job, JobState, Purpose
from dashboard.redelivery.statement import statement
from dashboard.web import htmx, scope
from dashboard.web.access import actor, requires
from dashboard.web.links import page_of
from dashboard.web.protection import MAX_CHOICE_BYTES
from dashboard.web.replies import go_back, go_to

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")

LISTED = 200
TROUBLED = (Fate.UNCONFIRMED, Fate.REFUSED, Fate.FAILED_AGAIN, Fate.RETRYING, Fate.SKIPPED)


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    return htmx.render("jobs/index.html", page=queries.page(scope.connection(), request.args.get("cursor")))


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
        return render_template("jobs/paste.html")
    return go_to(page_of(_choose_ids()))


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> str:
    job = queries.get(id)
    if job.state is JobState.PREVIEW:
        return render_template("jobs/preview.html", **_preview(job))
    progress = fates.progress(job)
    fate = request.args.get("fate")
    if fate is not None and fate not in list(Fate):
        raise BadInput(f"That is not a known fate. Choose from {', '.join(Fate)}.")
    return htmx.render(
        "jobs/show.html",
        job=job,
        connection=job.connection,
        progress=progress,
        fate=fate,
        items=list(fates.items(job, [Fate(fate)] if fate else TROUBLED, LISTED)),
        listed=LISTED,
        statement=statement(progress) if job.finished_at and job.purpose is Purpose.REDELIVER else None,
    )


@blueprint.post("/<key:id>/start")
@requires(Role.OPERATOR)
def start(id: int) -> ResponseReturnValue:
    job = queries.get(id)
    if job.purpose is Purpose.DISMISS:
        dismissing.dismiss_all(job, request.form["reason"], actor())
    else:
        actions.start(job, actor(), request.form.get("per_second", 0.0, type=float))
    return go_to(page_of(job))


@blueprint.post("/<key:id>/<any(pause, resume, regardless, cancel, undo):verb>")
@requires(Role.OPERATOR)
def steer(id: int, verb: str) -> ResponseReturnValue:
    job = queries.get(id)
    if verb in ("resume", "regardless"):
        seen = request.form.get("resumes", type=int)
        actions.resume(job, actor(), regardless=verb == "regardless", resumes_seen=seen)
    else:
        {"pause": actions.pause, "cancel": actions.cancel, "undo": dismissing.undo_all}[verb](job, actor())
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
        "healths": health.of(preview.endpoints),
        "omissions": queries.omissions(job, LISTED),
        "omitted": queries.count_omissions(job),
        "takes": fates.time_for(job.total, job.per_second),
        "brake": brake,
    }
