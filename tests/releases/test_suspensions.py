"""What an endpoint missed under a release is in the queue after an upgrade."""

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.events import losses
from dashboard.mirror.events.models import Event
from tests.releases.test_upgrades import known, released  # noqa: F401

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_its_captured_event_becomes_a_dead_letter_once(released, start_app):  # noqa: F811
    with start_app(released).app_context():
        losses.record_all()
        losses.record_all()

        ari = db.session.scalar(sa.select(Connection.id).filter_by(provider="ari"))
        event = db.session.scalars(sa.select(Event).filter_by(connection_id=ari)).one()
        chain = db.session.scalars(sa.select(Chain).filter_by(connection_id=ari)).one()
        assert (chain.public_id, chain.state, chain.lost) == (event.provider_id, "open", True)
