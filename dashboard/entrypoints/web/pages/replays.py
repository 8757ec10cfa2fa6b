"""What only a replay has: choosing events or another target, and the forms that take the signing secret."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, PasswordField

from dashboard.accounts.models import Role
from dashboard.core.i18n import lazy_gettext
from dashboard.core.paging import PAGE_SIZE
from dashboard.entrypoints.web import forms, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.fields import PaceField
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays import nearby
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery import brake, eligibility, outcomes, queries
from dashboard.operations.recovery.models import Job
from dashboard.operations.recovery.outcomes import ItemOutcome
from dashboard.operations.recovery.replay import actions, previews

blueprint = Blueprint("replays", __name__, url_prefix="/replays")


class SecretForm(forms.Form):
    secret = PasswordField(
        lazy_gettext("Signing secret"),
        description=lazy_gettext("It is stored encrypted, and deleted when the job ends or after a day."),
    )


class StartReplayForm(SecretForm):
    per_second = PaceField(lazy_gettext("Events a second"), most=jobs.FASTEST)
    include_uncertain = BooleanField()


@blueprint.post("/events")
@requires(Role.OPERATOR)
def choose_events() -> ResponseReturnValue:
    endpoint = scope.endpoint(request.form["endpoint"])
    return go_to(page_of(previews.by_event_ids(request.form.getlist("event"), endpoint, actor(), target())))


@blueprint.post("/<key:id>/again")
@requires(Role.OPERATOR)
def again(id: int) -> ResponseReturnValue:
    return go_to(page_of(previews.again(queries.get(id), actor(), target())))


@blueprint.post("/<key:id>/start")
@requires(Role.OPERATOR)
def start(id: int) -> ResponseReturnValue:
    form, job = forms.read(StartReplayForm), queries.get(id)
    secret, pace, uncertain = form.secret.data or "", form.per_second.data or 0, form.include_uncertain.data
    actions.start(job, actor(), secret, pace, include_uncertain=uncertain, seen=forms.seen())
    return go_to(page_of(job))


@blueprint.post("/<key:id>/resume")
@requires(Role.OPERATOR)
def resume(id: int) -> ResponseReturnValue:
    form, job = forms.read(SecretForm), queries.get(id)
    actions.resume(job, actor(), form.secret.data or "", seen=forms.seen())
    return go_to(page_of(job))


def target() -> Endpoint | None:
    """The one that the posted form names, if it names one."""
    return scope.endpoint(named) if (named := request.form.get("target")) else None


def show_preview(job: Job, **shared: object) -> ResponseReturnValue:
    assert job.source
    if job.is_being_planned:
        return htmx.render("jobs/replay_planning.html", job=job, connection=job.connection)
    if htmx.is_htmx():  # The page that was waiting for it.
        return go_to(page_of(job))
    doubts = queries.doubts(job)
    listed = list(outcomes.items(job, [ItemOutcome.QUEUED])) if job.total <= PAGE_SIZE else []
    return render_template(
        "jobs/replay_preview.html",
        job=job,
        connection=job.connection,
        source=job.source,
        target=job.target,
        others=previews.other_targets(job),
        form=forms.for_page(StartReplayForm, per_second=job.per_second),
        obstacle=eligibility.why_not_send_on(job.connection, job.purpose),
        host_refusal=job.note,
        preview=queries.preview(job),
        rows=[item for item, _outcome in listed],
        doubts=doubts,
        uncertain=sum(doubts.values()),
        undecided=[item for item, _outcome in outcomes.items(job, [ItemOutcome.UNDECIDED], PAGE_SIZE)],
        reasons=queries.omissions_by_reason(job),
        by_id=nearby.pairs_by_id(job.connection),
        takes=outcomes.time_for(job, job.total),
        brake=brake,
        **shared,
    )
