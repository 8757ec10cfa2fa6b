"""The audit log."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from flask import Blueprint, render_template, request

from dashboard.accounts.models import Role
from dashboard.audit import queries
from dashboard.audit.labels import action_label, actor_label
from dashboard.audit.models import Outcome
from dashboard.core.i18n import _
from dashboard.core.parameters import Parameters
from dashboard.entrypoints.web import badges, scope
from dashboard.entrypoints.web.access import requires
from dashboard.providers.pasted import id_formats

blueprint = Blueprint("audit", __name__)


class PickerOption(NamedTuple):
    value: str
    label: str
    chosen: bool


class Picker(NamedTuple):
    name: str
    title: str
    options: list[PickerOption]


@blueprint.app_template_test("provider_id")
def is_provider_id(target: str) -> bool:
    """Whether a target is an id, and not a name. An endpoint's id need not have the shape of a delivery's."""
    return bool(re.fullmatch(r"[^. ]{31,}", target)) or any(ids.is_whole(target) for ids in id_formats())


def filters(*, in_form: bool = False) -> queries.AuditFilter:
    connection = scope.connection()
    return queries.AuditFilter(
        Parameters(scope.pairs(), queries.FILTERS, in_form=in_form), connection.id if connection else None
    )


def connection_names() -> dict[int | None, str]:
    return {connection.id: connection.name for connection in scope.all_connections()}


@blueprint.get("/audit")
@requires(Role.VIEWER)
def index() -> str:
    chosen = filters(in_form=True)
    given, page = chosen.parameters, chosen.page(request.args.get("cursor"))
    outcomes = given.choices("outcome", Outcome)
    return render_template(
        "audit.html",
        page=page,
        given=given,
        pickers=[
            _picker("actor", _("Actor"), queries.actors(), given.all("actor"), actor_label),
            _picker("action", _("Action"), queries.actions(), given.words("action"), action_label),
            _picker("outcome", _("Outcome"), list(Outcome), outcomes, badges.word),
        ],
        actors={actor: actor_label(actor) for actor in {entry.actor for entry in page.items}},
        actions={action: action_label(action) for action in {entry.action for entry in page.items}},
        names=connection_names(),
        only_connection=scope.connection(),
    )


def _picker(
    name: str, title: str, offered: Sequence[str], chosen: Sequence[str], label: Callable[[str], str]
) -> Picker:
    """A chosen value that the log lacks is offered too, or sending the form would widen the filter."""
    known, ticked = ({value.casefold() for value in values} for values in (offered, chosen))
    values = [*offered, *(value for value in chosen if value.casefold() not in known)]
    options = [PickerOption(value, str(label(value)), value.casefold() in ticked) for value in values]
    return Picker(name, title, sorted(options, key=lambda option: option.label.casefold()))
