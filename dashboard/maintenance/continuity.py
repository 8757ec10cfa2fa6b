"""Tells whether the database that a restore replaces is a later state of the backup, which is the open one."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.audit.models import Entry
from dashboard.core.database import db
from dashboard.ledger.carry_over import continues_endpoint_calls
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.models import Capture
from dashboard.operations.rotation.models import Cutover

_IDENTITIES = (
    sa.select(Connection.id, Connection.provider, Connection.base_url, Connection.account),
    sa.select(Endpoint.connection_id, Endpoint.provider_id),
    sa.select(Cutover.id, Cutover.connection_id, Cutover.started_at, Cutover.started_by),
    sa.select(Capture.id, Capture.connection_id, Capture.token),
)
"""What never changes in the rows that are never deleted. It includes the id where carrying over relies on it."""


def continues_backup(replaced: Session) -> bool:
    """After an earlier restore, the two may have given one id to different things. Then neither is a guide."""
    return (
        _descends_from_backup(replaced)
        and all(set(db.session.execute(rows)) <= set(replaced.execute(rows)) for rows in _IDENTITIES)
        and continues_endpoint_calls(replaced)
    )


def _descends_from_backup(replaced: Session) -> bool:
    """Whether it has the backup's last audit entry. One that lacks it, such as a new one, is no guide to who left.

    The audit log serves because every decision adds to it, nothing in it changes, and a restore carries all of it.
    So a shared entry shows a shared history, where an id for the installation would also match a copy that has gone
    its own way. Entries are only compared: nothing is decided by what they say.
    """
    entries = sa.select(Entry.id, Entry.at, Entry.actor, Entry.action, Entry.target)
    last = db.session.execute(entries.order_by(Entry.id.desc()).limit(1)).first()
    return last is not None and replaced.execute(entries.where(Entry.id == last.id)).first() == last
