"""Notes the periods whose matches with captured events are out of date. A writer marks in its own transaction."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import MICROSECOND, Model, db, micros, table, unindexed
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint

PIECE = timedelta(minutes=10) // MICROSECOND
"""No mark crosses a multiple of this, so the work for one is bounded."""


class Piece(NamedTuple):
    """In microseconds by the provider's clock. Both ends belong to it."""

    start: int
    end: int

    def holds(self, at: int) -> bool:
        return self.start <= at <= self.end

    def widened(self, margin: int) -> "Piece":
        return Piece(self.start - margin, self.end + margin)


class StalePeriod(Model):
    """Rows are only added and deleted, so writers never wait for each other, and no mark is lost to a reader."""

    __tablename__ = "stale_periods"
    __table_args__ = (sa.Index(None, "connection_id", "starts_at"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id", ondelete="CASCADE"))
    endpoint_id: Mapped[int | None] = mapped_column(sa.ForeignKey("endpoints.id"))
    """None for a change on capture's side, which concerns every endpoint."""
    starts_at: Mapped[int] = mapped_column(sa.BigInteger)
    ends_at: Mapped[int] = mapped_column(sa.BigInteger)


def pieces(times: Iterable[int]) -> list[Piece]:
    """The fewest pieces that cover these times, newest first."""
    bounds: dict[int, Piece] = {}
    for at in sorted(times, reverse=True):
        cell = at // PIECE
        bounds[cell] = Piece(at, bounds[cell].end if cell in bounds else at)
    return list(bounds.values())


def mark(connection_id: int, times: Iterable[int], endpoint_id: int | None = None) -> None:
    keys = {"connection_id": connection_id, "endpoint_id": endpoint_id}
    if rows := [{**keys, "starts_at": start, "ends_at": end} for start, end in pieces(times)]:
        db.session.execute(table(StalePeriod).insert(), rows)


def mark_deliveries(endpoint: Endpoint, times: Iterable[int] = (), root_ids: Collection[str] = ()) -> None:
    """For the deliveries created at these times, and for the originals of these chains.

    History from before the first capture has no matches, so importing it costs nothing here.
    """
    began = sa.func.min(micros(Endpoint.created_at))
    since = db.session.scalar(
        sa.select(began).filter_by(connection_id=endpoint.connection_id, is_capture=True)
    )
    if since is None:
        return
    roots = sa.select(micros(Delivery.created_at)).where(
        Delivery.provider_id.in_(root_ids), unindexed(Delivery.connection_id) == endpoint.connection_id
    )
    times = chain(times, db.session.scalars(roots).all() if root_ids else ())
    covered = (at for at in times if at >= since - PIECE)
    mark(endpoint.connection_id, covered, None if endpoint.is_capture else endpoint.id)
