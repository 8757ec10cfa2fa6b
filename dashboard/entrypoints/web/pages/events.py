"""Captured events: the list, the story of an id, and one event. A viewer sees no payload."""

from typing import NamedTuple

from flask import Blueprint, Response, render_template, request

from dashboard.accounts.models import Role
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.entrypoints.web import access, htmx, replay_views, scope, search_notes
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.curl import DEFAULT_URL, curl_command
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import messages, queries, reach, resources, searching
from dashboard.mirror.events.models import Event
from dashboard.mirror.events.reach import Reach, ReachReason, ReachStatus
from dashboard.mirror.events.searching import EventFilter
from dashboard.mirror.payments.facts import facts_of
from dashboard.mirror.replays.reach import reach_of
from dashboard.monitoring.health.capture import CaptureHealth
from dashboard.providers import payloads
from dashboard.providers.registry import PROVIDERS

blueprint = Blueprint("events", __name__, url_prefix="/events")

MOST_FIELDS = 100

blueprint.add_app_template_filter(messages.gone, "why_gone")


class EmptyList(NamedTuple):
    macro: str
    """The one in events/empty.html that says why."""
    found_on: Connection | None = None


class ListedOutcome(NamedTuple):
    status: ReachStatus
    where: list[Endpoint]
    """The endpoints that have this status, unless all of them do."""


class ShownPayload(NamedTuple):
    event: Event
    formatted: str
    curl: str


@blueprint.app_template_filter()
def payload_fields(body: bytes) -> list[payloads.PayloadField]:
    return payloads.fields(body)[:MOST_FIELDS]


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    search = EventFilter(scope.pairs(), reads_payloads=access.reads_payloads(), in_form=True)
    page = search.story(request.args.get("cursor"), htmx.page_size())
    healths = [CaptureHealth(connection) for connection in scope.shown_connections()]
    return htmx.render(
        "events/index.html",
        search=search,
        page=page,
        facts=facts_of(event.id for event in page.items) if search.reads_payloads else {},
        outcomes={key: _outcome(found) for key, found in reach_of(page.items).items()},
        hits=search.direct_hits(page.items),
        empty=None if page.items else _why_empty(search, healths),
        all_archived=search_notes.all_archived(),
        troubled=[each.connection for each in healths if each.troubled],
        capture_off=[each.connection.name for each in healths if not each.capture],
    )


@blueprint.get("/<id>")
@requires(Role.VIEWER)
def show(id: str) -> str:
    event, *rivals = events = queries.events_with_id(id, scope.connection())
    if sees_payload := access.reads_payloads():
        searching.load_bodies(events)
    reasons = reach_reasons(event.connection.profile.label)
    return htmx.render(
        "events/show.html",
        event=event,
        rivals=rivals,
        replayed=replay_views.for_event(event),
        connection=event.connection,
        reaches=[(each, reasons[each.reason]) for each in reach_of([event])[event.id]],
        payloads=[_show_payload(each) for each in events if not each.gone] if sees_payload else [],
        curl_url=DEFAULT_URL,
        fetchable=sees_payload and resources.named_by(event),
    )


@blueprint.get("/<id>/body")
@requires(access.PAYLOAD_ROLE)
def body(id: str) -> Response:
    event = _with_payload(id)
    headers = {"Content-Disposition": f'attachment; filename="{event.provider_id}.json"'}
    return Response(event.body, mimetype="application/octet-stream", headers=headers)


@blueprint.get("/<id>/state")
@requires(access.PAYLOAD_ROLE)
def state(id: str) -> str:
    """It calls the provider, and so is opened only when asked for."""
    event = _with_payload(id)
    try:
        lookups, problem = resources.current_state(event), None
    except UserError as error:
        lookups, problem = [], str(error)
    context = {"event": event, "connection": event.connection, "lookups": lookups, "problem": problem}
    return render_template("events/state.html", **context)


def reach_reasons(provider: str) -> dict[ReachReason, str]:
    return {
        ReachReason.DELIVERED: _("One delivery matches, and it was delivered:"),
        ReachReason.RECOVERED: _("One delivery matches, and a redelivery recovered it:"),
        ReachReason.STILL_TRYING: _(
            "One delivery matches, and %(provider)s is still trying to send it:", provider=provider
        ),
        ReachReason.OUTCOME_UNKNOWN: _("One delivery matches, and its outcome is unknown:"),
        ReachReason.TIMED_OUT: _(
            "One delivery matches. An attempt timed out or was cut off, so your app may still have processed the event:"
        ),
        ReachReason.NOT_DELIVERED: _("One delivery matches, and it was not delivered:"),
        ReachReason.ALL_DELIVERED: _("Several deliveries match, and all of them arrived. The closest are:"),
        ReachReason.ALL_STILL_TRYING: _(
            "Several deliveries match, and %(provider)s is still trying all of them. The closest are:",
            provider=provider,
        ),
        ReachReason.NONE_DELIVERED: _("Several deliveries match, and none was delivered. The closest are:"),
        ReachReason.SOME_TIMED_OUT: _(
            "Several deliveries match, and none was delivered. An attempt timed out or was cut off, so"
            " your app may still have processed the event. The closest are:"
        ),
        ReachReason.REPLAYED: _("%(provider)s did not deliver it, and a replay did.", provider=provider),
        ReachReason.REPLAYING: _("Hookwatch is replaying it."),
        ReachReason.REPLAY_UNCONFIRMED: _("Hookwatch replayed it, and the reply was lost."),
        ReachReason.ELSEWHERE: _("Your app got it at another endpoint, during a move:"),
        ReachReason.AMBIGUOUS: _("Several deliveries match, and their outcomes differ. The closest are:"),
        ReachReason.UNEVEN: _(
            "More events than deliveries came at that moment, so this event’s delivery may not be among these:"
        ),
        ReachReason.COPY: _("Capture got the same payload under another id, and only that event is matched:"),
        ReachReason.UNSETTLED: _("Hookwatch does not know yet whether this is the only candidate:"),
        ReachReason.OUT_OF_STEP: _(
            "Its earlier deliveries do not match capture’s deliveries, so this is only a candidate:"
        ),
        ReachReason.EVENT_UNCONFIRMED: _("The event’s type and time are not confirmed."),
        ReachReason.REGISTERED_LATER: _("It was registered after this event."),
        ReachReason.NOT_READ_SINCE: _("Hookwatch has not read all its deliveries since this event."),
        ReachReason.INACTIVE: _("It is inactive, and has no delivery that matches."),
        ReachReason.NO_DELIVERY: _("It has no delivery of this type from that moment."),
        ReachReason.NOT_SUBSCRIBED: _("It does not subscribe to this type."),
        ReachReason.SUSPENDED: _("It was suspended."),
        ReachReason.MAYBE_SUSPENDED: _("It may have been suspended."),
        ReachReason.NO_HISTORY: _("%(provider)s shows no deliveries.", provider=provider),
    }


def _outcome(reaches: list[Reach]) -> ListedOutcome:
    status = reach.worst(reaches)
    sent = [each for each in reaches if each.status is not ReachStatus.NOT_SENT]
    where = [each.endpoint for each in sent if each.status is status]
    return ListedOutcome(status, where if len(where) < len(sent) else [])


def _show_payload(event: Event) -> ShownPayload:
    provider = PROVIDERS[event.connection.provider]
    curl = curl_command(provider, event.body, event.provider_id, event.correlation_id)
    return ShownPayload(event, payloads.formatted(event.body), curl)


def _why_empty(search: EventFilter, healths: list[CaptureHealth]) -> EmptyList:
    if search.given.mistake:
        return EmptyList("mistake")
    if search.text and "cursor" not in request.args and (elsewhere := _find_elsewhere(search)):
        return elsewhere
    if search.text and not search.reads_payloads:
        return EmptyList("own_ids_only")
    if not healths:
        return EmptyList("all_archived" if scope.all_connections() else "no_connection")
    if not any(each.history for each in healths):
        return EmptyList("capture_off")
    return EmptyList("no_match" if search.narrowed else "no_events")


def _find_elsewhere(search: EventFilter) -> EmptyList | None:
    if events := searching.first_events_with(search.ids, 1):
        return EmptyList("hidden", events[0].connection)
    return EmptyList("delivery_id") if Filter([("q", search.text or "")]).found_by_id else None


def _with_payload(provider_id: str) -> Event:
    return queries.require_payload(queries.events_with_id(provider_id, scope.connection())[0])
