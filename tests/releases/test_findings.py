"""An upgrade keeps each old alert's words and link, and finds what its alerts had found."""

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.messages import VERBATIM
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.deliveries.retrying import RetryTally
from dashboard.monitoring.alerts import queries
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.health.situation import Situation
from dashboard.monitoring.health.targets import Place
from tests.releases.test_upgrades import known, released  # noqa: F401

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_old_alerts_and_new_findings_match(released, start_app):  # noqa: F811
    with start_app(released).app_context():
        alerts = db.session.scalars(sa.select(Alert)).all()
        assert {(each.title.code, each.target.place) for each in alerts} == {(VERBATIM, Place.STORED_PATH)}

        about_changes = [rule for rule in Rule if rule.spec.ends_when_acknowledged]
        live = connections.live()
        to_confirm = {
            (connection.id, rule, finding.key)
            for connection in live
            for rule in about_changes
            for finding in Situation(connection).found(*rule.spec.watches)
            if finding.confirmable
        }
        opened = [each for each in queries.open_alerts(live) if each.rule in about_changes]
        assert to_confirm == {(each.connection_id, each.rule, each.subject) for each in opened} != set()

        retrying = db.session.scalar(sa.select(sa.func.count()).where(Delivery.status == "retrying"))
        assert db.session.scalar(sa.select(sa.func.sum(RetryTally.count))) == retrying
