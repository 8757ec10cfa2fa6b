"""The audit log."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flask import Blueprint, render_template, request

from dashboard.accounts.models import Role
from dashboard.audit import queries
from dashboard.audit.labels import action_label, actor_label
from dashboard.audit.models import Entry, Outcome
from dashboard.core.i18n import _
from dashboard.core.parameters import Parameters
from dashboard.entrypoints.web import badges, scope
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.audit_jobs import JobSummary, summaries
from dashboard.entrypoints.web.audit_targets import Target, Targets

blueprint = Blueprint("audit", __name__)

MOST_ACTORS = 200


class PickerOption(NamedTuple):
    value: str
    label: str
    chosen: bool


class Picker(NamedTuple):
    name: str
    title: str
    options: list[PickerOption]


class AuditLine(NamedTuple):
    entry: Entry
    actor: str
    action: str
    target: Target
    job: JobSummary | None
    """If the line stands for a whole job."""


def filters(*besides: str, in_form: bool = False) -> queries.AuditFilter:
    connection = scope.connection()
    return queries.AuditFilter(
        Parameters(scope.pairs(*besides), queries.FILTERS, in_form=in_form),
        connection.id if connection else None,
        _names,
    )


def connection_names() -> dict[int | None, str]:
    return {connection.id: connection.name for connection in scope.all_connections()}


@blueprint.get("/audit")
@requires(Role.VIEWER)
def index() -> str:
    chosen = filters(in_form=True)
    given, page = chosen.parameters, chosen.folded_page(request.args.get("cursor"))
    outcomes = given.choices("outcome", Outcome)
    return render_template(
        "audit.html",
        page=page,
        lines=_lines(page.items, with_jobs=not chosen.job_id),
        job_id=chosen.job_id,
        opened=summaries([chosen.job_id]).get(chosen.job_id) if chosen.job_id else None,
        given=given,
        pickers=[
            _picker("actor", _("Actor"), queries.actors()[:MOST_ACTORS], given.all("actor"), actor_label),
            _picker("action", _("Action"), queries.actions(), given.words("action"), action_label),
            _picker("outcome", _("Outcome"), list(Outcome), outcomes, badges.word),
        ],
        names=connection_names(),
        only_connection=scope.connection(),
    )


def _lines(entries: Sequence[Entry], *, with_jobs: bool = True) -> list[AuditLine]:
    targets = Targets(entries)
    leading = {each: each.job_id for each in entries if with_jobs and each.job_id and each.leads_job}
    jobs = summaries(set(leading.values()))
    return [
        AuditLine(
            each,
            actor_label(each.actor),
            action_label(each.action),
            targets.of(each),
            jobs.get(leading[each]) if each in leading else None,
        )
        for each in entries
    ]


def _names(entries: Sequence[Entry]) -> list[str]:
    return [f"{line.job.title if line.job else ''} {line.target.name}" for line in _lines(entries)]


def _picker(
    name: str, title: str, offered: Sequence[str], chosen: Sequence[str], label: Callable[[str], str]
) -> Picker:
    """A chosen value that the log lacks is offered too, or sending the form would widen the filter."""
    known, ticked = ({value.casefold() for value in values} for values in (offered, chosen))
    values = [*offered, *(value for value in chosen if value.casefold() not in known)]
    options = [PickerOption(value, str(label(value)), value.casefold() in ticked) for value in values]
    return Picker(name, title, sorted(options, key=lambda option: option.label.casefold()))
