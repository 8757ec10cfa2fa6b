"""Bulk redelivery, replay and dismissal: choosing, the preview, and the job's page."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, StringField, TextAreaField

from dashboard.accounts.models import Role
from dashboard.core.database import preload
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _, lazy_gettext
from dashboard.core.paging import PAGE_SIZE
from dashboard.entrypoints.web import forms, htmx, scope
from dashboard.entrypoints.web.access import actor, reads_payloads, requires
from dashboard.entrypoints.web.fields import PaceField
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.pages import replays
from dashboard.entrypoints.web.protection import MAX_CHOICE_BYTES
from dashboard.entrypoints.web.replies import go_back, go_to
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, FOR_DELIVERIES
from dashboard.monitoring.health.situation import endpoint_healths
from dashboard.operations.recovery import (
    actions,
    brake,
    dismissing,
    eligibility,
    outcomes,
    packing,
    previews,
    queries,
    time_outs,
    unconfirmed,
)
from dashboard.operations.recovery.models import Job, JobState, Purpose
from dashboard.operations.recovery.outcomes import TROUBLED, ItemOutcome, JobOutcome
from dashboard.operations.recovery.replay import actions as replay_actions
from dashboard.operations.recovery.replay import previews as replay_previews
from dashboard.operations.recovery.summary import statement
from dashboard.providers.pasted import pasted_ids

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")

LISTED = 200


class PasteForm(forms.Form):
    ids = TextAreaField(
        lazy_gettext("Delivery ids"),
        description=lazy_gettext(
            "Paste whole ids, or the short ids that lists show, with any separator."
            " The preview lists any that cannot be used, and why."
        ),
    )


class PaceForm(forms.Form):
    per_second = PaceField(lazy_gettext("Redeliveries a second"), most=actions.FASTEST)
    accept = BooleanField(lazy_gettext("I accept that these events may be processed twice."))


class ReasonForm(forms.Form):
    reason = StringField(lazy_gettext("Reason"))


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
            raise BadInput(_("Choose the date first."))
        pairs.append(("to", request.form["before"]))
    if _purpose() is Purpose.REPLAY:
        filters = scope.filter_from(pairs, FOR_DELIVERIES if "status" in request.args else FOR_DEAD_LETTERS)
        cancelled = "cancelled" in request.form
        return go_to(
            page_of(replay_previews.by_filter(filters, actor(), replays.target(), cancelled=cancelled))
        )
    return go_to(page_of(previews.by_filter(scope.filter_from(pairs, FOR_DEAD_LETTERS), _purpose(), actor())))


@blueprint.post("/ticked")
@requires(Role.OPERATOR)
def choose_ticked() -> ResponseReturnValue:
    return _preview_ids(" ".join(request.form.getlist("ids")))


@blueprint.route("/paste", methods=["GET", "POST"])
@requires(Role.OPERATOR, max_bytes=MAX_CHOICE_BYTES)
def paste() -> ResponseReturnValue:
    if request.method == "POST":
        return _preview_ids(forms.read(PasteForm).ids.data or "")
    connections = [each for each in scope.shown_connections() if each.can("history")]
    obstacles = [eligibility.why_not_send_on(each) for each in connections]
    return render_template(
        "jobs/paste.html",
        form=forms.for_page(PasteForm),
        connection=scope.connection_if_known(),
        can_redeliver=None in obstacles,
        can_replay=any(
            not eligibility.why_not_send_on(each, Purpose.REPLAY) for each in scope.shown_connections()
        ),
        obstacles=obstacles,
    )


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> ResponseReturnValue:
    job = queries.get(id)
    if job.state is JobState.PREVIEW:  # One that a script chose, and could not start, is still packed.
        packing.unpack_all(job)
    preload(job, Job.dismissal, Job.job_endpoints)
    if job.state is JobState.PREVIEW:
        show_preview = replays.show_preview if job.is_replay else _show_preview
        return show_preview(
            job, omissions=queries.omissions(job, LISTED), omitted=queries.count_omissions(job)
        )
    progress, chosen = outcomes.progress(job), _chosen_outcome()
    everything = job.is_replay and job.total <= PAGE_SIZE
    listed = [chosen] if chosen else list(ItemOutcome) if everything else [*TROUBLED, ItemOutcome.LAPSED]
    return htmx.render(
        "jobs/show.html",
        job=job,
        connection=job.connection,
        progress=progress,
        guarded=job.halt in actions.GUARDS,
        obstacle=eligibility.why_not_send_on(job.connection, job.purpose),
        chosen=chosen,
        items=list(outcomes.items(job, listed, LISTED)),
        everything=everything,
        route=job.route if job.is_replay else None,
        awaits_canary=job.total > 1 and not all(each.cleared for each in job.job_endpoints),
        has_rest=job.is_replay and bool(job.finished_at) and progress.outcome is not JobOutcome.DELIVERED,
        secret_form=forms.for_page(replays.SecretForm),
        last_refusal=queries.last_refusal(job) if job.halt in actions.GUARDS and reads_payloads() else None,
        omissions=queries.omissions(job, LISTED),
        omitted=queries.count_omissions(job),
        still_held=queries.still_held(job) if progress.counts[ItemOutcome.HELD] else 0,
        listed=LISTED,
        statement=statement(progress) if job.finished_at and job.purpose is not Purpose.DISMISS else None,
    )


@blueprint.post("/<key:id>/start")
@requires(Role.OPERATOR)
def start(id: int) -> ResponseReturnValue:
    job = queries.get(id)
    if job.purpose is Purpose.DISMISS:
        dismissing.dismiss_all(job, forms.read(ReasonForm).reason.data or "", actor(), forms.seen())
    else:
        form = forms.read(PaceForm)
        pace, accepted = form.per_second.data or 0, form.accept.data
        actions.start(job, actor(), pace, accept_duplicates=accepted, seen=forms.seen())
    return go_to(page_of(job))


@blueprint.post("/<key:id>/leave-out-timed-out")
@requires(Role.OPERATOR)
def leave_out_timed_out(id: int) -> ResponseReturnValue:
    time_outs.leave_out(job := queries.get(id))
    return go_to(page_of(job), _("What timed out or was cut off is left out, and listed below."))


@blueprint.post("/<key:id>/held/<any(check, send):verb>")
@requires(Role.OPERATOR)
def retry_held(id: int, verb: str) -> ResponseReturnValue:
    """A new job takes what this one held back. It checks the provider's list again, or sends without it."""
    if verb == "send" and "accept" not in request.form:
        raise BadInput(_("Select the checkbox to accept that these events may be processed twice."))
    job = previews.held_in(queries.get(id), actor())
    actions.start(job, actor(), job.per_second, accept_duplicates=verb == "send", seen=forms.seen())
    return go_to(page_of(job))


@blueprint.post("/<key:id>/<any(pause, resume, regardless, cancel, undo):verb>")
@requires(Role.OPERATOR)
def steer(id: int, verb: str) -> ResponseReturnValue:
    job, seen = queries.get(id), forms.seen()
    if verb == "undo":
        dismissing.undo_all(job, actor(), seen)
        if job.is_being_carried_out:
            return go_to(page_of(job))
        name = job.connection.name
        return go_back(
            _("The dismissals of job %(job)s are undone on %(connection)s.", job=job.id, connection=name)
        )
    if verb == "pause":
        actions.pause(job, actor(), seen)
    elif verb == "cancel":
        actions.cancel(job, actor(), seen=seen)
    else:
        resume = replay_actions.resume if job.is_replay else actions.resume
        resume(job, actor(), regardless=verb == "regardless", seen=seen)
    return go_back(actions.describe_state(job))


def _preview_ids(text: str) -> ResponseReturnValue:
    if _purpose() is Purpose.REPLAY:
        return go_to(
            page_of(replay_previews.by_ids(pasted_ids(text), scope.connection(), actor(), replays.target()))
        )
    return go_to(page_of(previews.by_ids(pasted_ids(text), scope.connection(), _purpose(), actor())))


def _chosen_outcome() -> ItemOutcome | None:
    try:
        return ItemOutcome(request.args["fate"]) if "fate" in request.args else None
    except ValueError:
        known = ", ".join(ItemOutcome)
        raise BadInput(_("That is not a known outcome. Choose from %(known)s.", known=known)) from None


def _purpose() -> Purpose:
    try:
        return Purpose(request.form["purpose"])
    except ValueError:
        raise BadInput(_("Choose whether to redeliver, to replay or to dismiss.")) from None


def _show_preview(job: Job, **shared: object) -> str:
    preview, dismissal = queries.preview(job), job.purpose is Purpose.DISMISS
    listed = list(outcomes.items(job, [ItemOutcome.QUEUED])) if job.total <= PAGE_SIZE else []
    return render_template(
        "jobs/preview.html",
        job=job,
        connection=job.connection,
        form=forms.for_page(ReasonForm) if dismissal else forms.for_page(PaceForm, per_second=job.per_second),
        obstacle=None if dismissal else eligibility.why_not_send_on(job.connection, job.purpose),
        preview=preview,
        rows=[item for item, _outcome in listed],
        healths=endpoint_healths(preview.endpoints),
        takes=outcomes.time_for(job, job.total),
        brake=brake,
        last_loss=unconfirmed.last_loss(job) if job.decides_unconfirmed else None,
        **shared,
    )
