"""Captured events: the list, the story of an id, and one event. Only operators and admins see a payload."""

from flask import Blueprint, Response, render_template, request

from dashboard.accounts.models import Role
from dashboard.core.errors import UserError
from dashboard.entrypoints.web import access, htmx, scope
from dashboard.entrypoints.web.access import requires
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.events import queries, reach, resources
from dashboard.mirror.events.models import Event
from dashboard.mirror.events.searching import Search, first_holders
from dashboard.monitoring.health.capture import CaptureHealth
from dashboard.providers import payloads

blueprint = Blueprint("events", __name__, url_prefix="/events")

MOST_FIELDS = 100


@blueprint.app_template_global()
def fields_of(body: bytes) -> list[payloads.Field]:
    return payloads.fields(body)[:MOST_FIELDS]


@blueprint.app_template_global()
def gist_of(event: Event) -> list[payloads.Field]:
    """What tells one event of a type from another: what it is about, and for how much."""
    fields = [
        each for each in payloads.fields(event.body) if "." in each.path or not each.path.startswith("event_")
    ]
    about = next((each for each in fields if each.is_id), None)
    amount = next((each for each in fields if each.path.lower().endswith(("amount", "rate"))), None)
    return [each for each in (about, amount) if each]


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    search = Search(scope.pairs(), in_form=True)
    page = search.story(request.args.get("cursor"), htmx.page_size())
    missed = search.text and not (page.items or search.given.mistake or "cursor" in request.args)
    return htmx.render(
        "events/index.html",
        search=search,
        page=page,
        hidden=first_holders(search.ids, 1) if missed else [],
        deliveries=Filter([("q", search.text or "")]).found_by_id if missed else [],
        hits=search.direct_hits(page.items),
        healths=[CaptureHealth(connection) for connection in scope.shown_connections()],
    )


@blueprint.get("/<id>")
@requires(Role.VIEWER)
def show(id: str) -> str:
    event, *rivals = queries.events_with_id(id, scope.connection())
    return htmx.render(
        "events/show.html",
        event=event,
        rivals=rivals,
        connection=event.connection,
        reaches=reach.of(event),
        fetchable=access.may(Role.OPERATOR) and resources.named_by(event),
    )


@blueprint.get("/<id>/body")
@requires(Role.OPERATOR)
def body(id: str) -> Response:
    event = _event(id)
    headers = {"Content-Disposition": f'attachment; filename="{event.provider_id}.json"'}
    return Response(event.body, mimetype="application/octet-stream", headers=headers)


@blueprint.get("/<id>/state")
@requires(Role.OPERATOR)
def state(id: str) -> str:
    """The one page that calls the provider, and only when asked."""
    event = _event(id)
    try:
        lookups, problem = resources.current_state(event), None
    except UserError as refusal:
        lookups, problem = [], str(refusal)
    context = {"event": event, "connection": event.connection, "lookups": lookups, "problem": problem}
    return render_template("events/state.html", **context)


def _event(provider_id: str) -> Event:
    return queries.events_with_id(provider_id, scope.connection())[0]
