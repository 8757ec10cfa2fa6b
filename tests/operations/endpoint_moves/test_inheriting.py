"""What people set up for an endpoint follows it to its new URL."""

import pytest

from dashboard.core.database import db
from dashboard.mirror.endpoints import details
from dashboard.mirror.endpoints.details import EndpointDetails
from dashboard.monitoring.alerts import channels, evaluation, queries
from dashboard.monitoring.alerts.channel_models import Channel, endpoint_key
from dashboard.monitoring.alerts.models import Alert
from tests.support.listeners import Listener
from tests.support.mirror import ACTOR


@pytest.mark.engines("sqlite", "postgresql")
def test_a_channel_that_is_limited_to_the_old_endpoint_hears_of_the_new_one(ish, mirror, shop, move):
    with Listener() as listener:
        keys = (endpoint_key(mirror.endpoint(shop)),)
        channels.add(channels.ChannelDetails(listener.url, endpoint_keys=keys), ACTOR)
        evaluation.evaluate()
        move.set_up()
        ish.add_delivery(move.new)
        move.catch_up()
        db.session.commit()
        evaluation.evaluate()

    [channel], new = mirror.all(Channel), mirror.endpoint(move.new)
    assert queries.told_of(channel) & {each.id for each in mirror.all(Alert) if each.endpoint is new}
    assert channels.uncovered_endpoints([channel]) == []

    move.page.press("Abandon the move")
    db.session.commit()
    assert channels.uncovered_endpoints([channel]) == [new]


def test_finishing_hands_over_the_details_that_the_new_endpoint_lacks(mirror, shop, move):
    move.set_up()
    page = move.deactivate()
    details.save(
        mirror.endpoint(shop), EndpointDetails("Shop", "Payments", "https://wiki.example.com/a"), ACTOR
    )
    details.save(mirror.endpoint(move.new), EndpointDetails(owner="Platform"), ACTOR)

    page.press("Finish the move")

    inherited = EndpointDetails("Shop", "Platform", "https://wiki.example.com/a")
    assert EndpointDetails.from_endpoint(mirror.endpoint(move.new)) == inherited
    assert mirror.endpoint(shop).label == "shop.example.com/hooks"
