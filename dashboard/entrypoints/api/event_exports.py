"""Captured events as CSV. They hold payloads, so viewers cannot have them."""

from collections.abc import Iterator
from functools import partial

from flask import Blueprint, Response

from dashboard.core.database import batches
from dashboard.core.paging import every_row
from dashboard.entrypoints.api.captures import EventRow
from dashboard.entrypoints.api.spreadsheet import download
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import PAYLOAD_ROLE, AuthMethod, requires
from dashboard.mirror.deliveries.causes import Certainty
from dashboard.mirror.deliveries.models import ChainState
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.events import lost_events
from dashboard.mirror.events.searching import EventFilter

blueprint = Blueprint("event_exports", __name__)

for_payload_readers = requires(PAYLOAD_ROLE, AuthMethod.SESSION | AuthMethod.TOKEN)


class MissedRow(EventRow):
    certainty: Certainty
    state: ChainState


@blueprint.get("/events.csv")
@for_payload_readers
def events_csv() -> Response:
    def rows() -> Iterator[EventRow]:
        return EventRow.from_events(every_row(EventFilter(scope.pairs(), reads_payloads=True).story))

    return download("events", EventRow, rows)


@blueprint.get("/suspensions/<key:id>.csv")
@for_payload_readers
def missed_csv(id: int) -> Response:
    suspensions.get(id)

    def rows() -> Iterator[MissedRow]:
        for chains in batches(every_row(partial(lost_events.page, suspensions.get(id)))):
            copies = lost_events.copies(chains)
            for chain, row in zip(copies, EventRow.from_events(copies.values()), strict=True):
                yield MissedRow(**dict(row), certainty=Certainty(chain.cause), state=chain.state)

    return download(f"suspension-{id}", MissedRow, rows)
