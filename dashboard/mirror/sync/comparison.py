"""Compares one list from the provider with the rows that the mirror held when that list was asked for."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from dashboard.core.database import BATCH, db
from dashboard.mirror.deliveries import store
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import ListedDelivery


class Comparison:
    """It keeps one byte for each stored row, since a set of a million ids would not fit in memory."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.connection_id = endpoint.connection_id
        self.last_id = db.session.scalar(sa.select(sa.func.max(Delivery.id))) or 0
        self.known = (Delivery.endpoint_id == endpoint.id, Delivery.id <= self.last_id)
        """A row that is stored meanwhile may be newer than the list, so it is not expected there."""
        self.rows = 0
        self.returned: list[int] = []
        """The listed rows that are on record as absent from the full list."""
        self._listed = bytearray(self.last_id + 1)
        self._first_import = db.session.scalar(sa.select(Delivery.id).where(self.known[0]).limit(1)) is None

    def changed(self, batch: Sequence[ListedDelivery]) -> Sequence[ListedDelivery]:
        """Notes that these rows are listed, and returns those that may differ from the mirror."""
        self.rows += len(batch)
        if self._first_import:
            return batch
        digests = set()
        for key, digest, absence in store.look_up(self.connection_id, [row.id for row in batch]):
            digests.add(digest)
            if absence:
                self.returned.append(key)
            if key <= self.last_id:
                self._listed[key] = 1
        return [row for row in batch if row.digest not in digests]

    def has(self, key: int) -> bool:
        return bool(self._listed[key])

    @property
    def matched(self) -> int:
        """How many of the known rows the list has."""
        return self._listed.count(1)

    def count(self, *conditions: sa.ColumnElement[bool]) -> int:
        return db.session.scalar(sa.select(sa.func.count()).where(*self.known, *conditions)) or 0

    def stream(self, query: sa.Select[*tuple[Any, ...]]) -> Iterator[Any]:
        """The query's rows among the known deliveries."""
        yield from db.session.execute(query.where(*self.known), execution_options={"yield_per": BATCH})
