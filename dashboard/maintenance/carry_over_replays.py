"""Carries over the replays made since a backup. No provider knows of them, so no sync could bring them back."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core import keyring
from dashboard.core.database import batches, changed_rows, db, table
from dashboard.core.encrypted_columns import as_stored
from dashboard.ledger.carry_over import carry_sent
from dashboard.ledger.models import Kind
from dashboard.maintenance.carry_over_chains import carry_deliveries
from dashboard.mirror.deliveries.models import Delivery, ReplayProgress, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays import coverage
from dashboard.mirror.replays.models import Replay
from dashboard.mirror.replays.nearby import EventRef

_REPLAYS = sa.select(
    *(each for each in table(Replay).c if each.name != "reply"), as_stored(Replay.reply).label("reply")
)
_PROGRESS = sa.select(Delivery.provider_id, *table(ReplayProgress).c["state", "actor", "arrived_at"]).join(
    ReplayProgress
)


def carry_replays(replaced: Session, endpoint_ids: dict[int, int]) -> None:
    events = _carry_calls(replaced, endpoint_ids)
    for theirs, ours in endpoint_ids.items():
        endpoint = db.session.get_one(Endpoint, ours)
        _carry_progress(replaced, theirs, endpoint)
        for batch in batches(events[ours]):
            coverage.catch_up(endpoint, batch)


def _carry_calls(replaced: Session, endpoint_ids: dict[int, int]) -> defaultdict[int, list[EventRef]]:
    """Returns the events of the calls that were copied, for each endpoint that they concern."""
    call_ids = {call.id: ours for call, ours in carry_sent(replaced, Kind.REPLAY).items()}
    events = defaultdict(list)
    for batch in batches(call_ids):
        rows: list[dict[str, Any]] = [
            row._asdict()
            | {"operation_id": call_ids[row.operation_id], "reply": _reply(row.reply)}
            | {"source_id": endpoint_ids[row.source_id], "target_id": endpoint_ids[row.target_id]}
            for row in replaced.execute(_REPLAYS.where(Replay.operation_id.in_(batch)))
        ]
        changed_rows(sa.delete(Replay).where(Replay.operation_id.in_([call_ids[key] for key in batch])))
        db.session.execute(table(Replay).insert(), rows)
        for row in rows:
            for endpoint_id in {row["source_id"], row["target_id"]}:
                events[endpoint_id].append(EventRef(row["event_key"], row["event_type"], row["occurred_at"]))
    return events


def _reply(stored: bytes | None) -> str | None:
    """The call must be carried over even if the key of its reply is lost."""
    ring = keyring.current()
    return ring.decrypt(stored).decode() if stored and ring.opens(stored) else None


def _carry_progress(replaced: Session, their_id: int, endpoint: Endpoint) -> None:
    """A recovery is copied, since the backup may lack the payloads that it would be worked out from."""
    known = set(db.session.execute(_PROGRESS.where(Delivery.endpoint_id == endpoint.id)))
    theirs = replaced.execute(_PROGRESS.where(Delivery.endpoint_id == their_id))
    for batch in batches(row for row in theirs if row not in known):
        carry_deliveries(replaced, endpoint, [row.provider_id for row in batch])
        arrived = [row for row in batch if row.state is ReplayState.ARRIVED]
        coverage.restore(endpoint, {row.provider_id: (row.actor, row.arrived_at) for row in arrived})
