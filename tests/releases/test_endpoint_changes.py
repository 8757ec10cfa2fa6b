"""An upgrade neither repeats nor loses an alert about a change made outside Hookwatch."""

import pytest
import sqlalchemy as sa

from dashboard.audit.models import OUTSIDE, Entry
from dashboard.core.database import db
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.endpoints import changes
from dashboard.mirror.endpoints.models import ChangeKind, Endpoint, EndpointChange
from tests.releases.test_upgrades import known, released  # noqa: F401

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_each_change_keeps_its_entrys_id_and_new_ones_come_after(released, start_app):  # noqa: F811
    with start_app(released).app_context():
        entries = db.session.scalars(sa.select(Entry).order_by(Entry.id)).all()
        outside = [each for each in entries if each.actor == OUTSIDE and each.action.startswith("endpoint.")]
        found = [each for one in connections.everything() for each in changes.made_outside(one, 0)]

        assert len(outside) > 5
        assert sorted((each.id, each.endpoint.provider_id, each.kind, each.seen_at) for each in found) == [
            (each.id, each.target, each.action, each.at) for each in outside
        ]
        ours = db.session.scalars(sa.select(EndpointChange).filter_by(outside=False)).all()
        assert {each.kind for each in ours} >= {ChangeKind.REGISTERED, ChangeKind.DEACTIVATED}

        endpoint = db.session.get_one(Endpoint, 1)
        with transaction():
            changes.record(endpoint, ChangeKind.DEACTIVATED, outside=True)
        assert len(changes.made_outside(endpoint.connection, entries[-1].id)) == 1
