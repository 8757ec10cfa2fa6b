"""The changes to endpoints that are stored as facts, and who is taken to have made them."""

from contextlib import nullcontext

import pytest

from dashboard.core.errors import UserError
from dashboard.mirror.endpoints import changes
from dashboard.mirror.endpoints.models import ChangeKind, EndpointChange
from dashboard.operations.endpoints import registering, switching
from dashboard.simulator import Fault
from tests.support.mirror import ACTOR

URL = "https://new.example.com/hooks"


def stored(mirror):
    return [(each.endpoint.url, each.kind, each.outside) for each in mirror.all(EndpointChange)]


def test_what_sync_finds_after_the_first_import_was_done_outside(ish, mirror, shop, receiver):
    mirror.sync()
    assert stored(mirror) == []

    ish.add_endpoint(URL, receiver)
    mirror.sync()
    ish.deactivate(shop)
    mirror.sync()

    assert stored(mirror) == [(URL, ChangeKind.REGISTERED, True), (shop.url, ChangeKind.DEACTIVATED, True)]
    first, second = changes.made_outside(mirror.connection, 0)
    assert changes.made_outside(mirror.connection, first.id) == [second]
    assert changes.deactivated_outside_at(mirror.endpoint(shop)) == second.seen_at


@pytest.mark.parametrize("replies_lost", [False, True])
def test_our_own_calls_are_stored_once_and_as_ours(sim, mirror, shop, replies_lost):
    mirror.sync()
    if replies_lost:
        sim.faults.add(Fault.LOST, path="webhook-endpoints", method="POST", times=2)
    registering.register(mirror.connection, URL, "nonce", ACTOR)
    mirror.sync()
    with pytest.raises(UserError) if replies_lost else nullcontext():
        switching.deactivate(mirror.endpoint(shop), "shop.example.com", ACTOR)
    mirror.sync()

    assert stored(mirror) == [(URL, ChangeKind.REGISTERED, False), (shop.url, ChangeKind.DEACTIVATED, False)]
    assert changes.made_outside(mirror.connection, 0) == []
    assert changes.deactivated_outside_at(mirror.endpoint(shop)) is None
