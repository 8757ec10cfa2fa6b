"""A capture that a release turned on goes on receiving."""

from collections import Counter

import pytest
import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.encryption import unseal
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.matching import updating
from dashboard.mirror.events.matching.values import MatchStatus
from dashboard.mirror.events.models import Capture, CapturePhase
from dashboard.simulator.signing import sign_ishtaran
from tests.releases.test_upgrades import known, released  # noqa: F401
from tests.support.visitor import Visitor

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_its_secret_still_admits_an_event_and_no_other_does(released, start_app):  # noqa: F811
    def post(secret):
        message = sign_ishtaran(secret, int(clock.now().timestamp()), b"{}", "a")
        return Visitor(app).send("POST", path, data=message.body, headers=message.headers).status_code

    with (app := start_app(released)).app_context():
        stopped, ishtaran, ari = db.session.scalars(sa.select(Capture).order_by(Capture.id))
        path = f"/hooks/{ishtaran.token}"

        assert [each.phase for each in (stopped, ishtaran, ari)] == [
            CapturePhase.OFF,
            CapturePhase.ON,
            CapturePhase.ON,
        ]
        assert (post(unseal(ishtaran.secret)), post("wrong")) == (200, 401)


def test_the_history_that_it_stored_gets_its_matches(released, start_app):  # noqa: F811
    with start_app(released).app_context():
        keys = db.session.scalars(sa.select(Delivery.id).join(Endpoint).filter_by(is_capture=False)).all()

        def statuses():
            return Counter(each.status for each in matches.for_deliveries(keys).values())

        assert statuses() == {MatchStatus.NOT_COVERED: 17, MatchStatus.UNSETTLED: 8}
        updating.update_all()
        assert statuses() == {MatchStatus.NOT_COVERED: 17, MatchStatus.UNIQUE: 8}
