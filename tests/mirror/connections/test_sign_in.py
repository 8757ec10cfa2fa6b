from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.sync import schedule
from dashboard.providers.errors import NotDone
from dashboard.simulator import Fault
from tests.support.mirror import calls
from tests.support.waiting import at_once


def auth_calls(sim):
    return [call.path.rpartition("/")[2] for call in calls(sim, "/auth/")]


def test_a_token_is_refreshed_before_it_expires(mirror, sim, shop):
    mirror.sync()
    sim.advance(850)

    assert [done.error for done in mirror.sync()] == [None, None]
    assert auth_calls(sim) == ["login", "refresh"]


def test_a_token_stored_under_a_fast_clock_is_renewed_when_it_is_refused(mirror, sim, shop, monkeypatch):
    with monkeypatch.context() as patch, provider_for(mirror.connection) as provider:
        patch.setattr(clock, "source", lambda: sim.clock.now() + timedelta(hours=1))
        provider.check()
    sim.advance(1000)

    assert [done.error for done in mirror.sync()] == [None, None]
    assert auth_calls(sim) == ["login", "refresh"]


def test_many_that_meet_an_expired_token_spend_the_refresh_token_once(app, mirror, sim, ish, shop):
    mirror.sync()
    ish.expire_tokens()

    def read():
        with provider_for(mirror.connection) as provider:
            return len(list(provider.list_endpoints()))

    assert at_once(app, *[read] * 6) == [1] * 6
    assert auth_calls(sim) == ["login", "refresh"]


@pytest.mark.parametrize("lost", [True, False])
def test_a_failed_refresh_falls_back_to_one_sign_in(mirror, sim, ish, shop, lost):
    mirror.sync()
    ish.expire_tokens()
    sim.faults.add(Fault.LOST, "/refresh") if lost else ish.revoke_refresh_tokens()

    assert [done.error for done in mirror.sync()] == [None, None]
    assert auth_calls(sim) == ["login", "refresh", "login"]


@pytest.mark.parametrize("with_200", [True, False])
def test_a_refused_password_is_not_tried_again_until_someone_asks(mirror, operator, sim, ish, shop, with_200):
    ish.refuse_with_200, ish.password, ours = with_200, "changed", ish.password
    mirror.sync()
    mirror.sync()
    sim.advance(3600)

    assert auth_calls(sim) == ["login"]
    assert schedule.due_tasks() == []
    assert "refused the email and password" in operator.get("/").text
    ish.password = ours
    operator.get("/sync").press("Try again")
    assert [done.error for done in mirror.sync()] == [None, None]


def test_a_provider_that_is_down_does_not_count_as_a_refusal(mirror, sim, shop):
    sim.faults.add(Fault.ERROR, "/login")

    assert "Could not sign in" in str(mirror.sync()[0].error)
    assert mirror.sync()[0].error is None


@pytest.mark.parametrize("status", [401, 403, 502])
def test_a_gateways_page_during_a_renewal_does_not_stop_the_sync(mirror, sim, ish, shop, status):
    mirror.sync()
    ish.expire_tokens()
    sim.faults.add(Fault.GATEWAY, "/auth/", times=2, status=status)

    assert f"({status})" in str(mirror.sync()[0].error)
    assert mirror.connection.refusal is None
    assert [done.error for done in mirror.sync()] == [None, None]


def test_a_token_that_a_gateway_turns_away_is_renewed(mirror, sim, shop):
    mirror.sync()
    sim.faults.add(Fault.GATEWAY, "/webhook-endpoints", status=401)

    assert [done.error for done in mirror.sync()] == [None, None]
    assert auth_calls(sim) == ["login", "refresh"]


def test_a_role_that_is_not_enough_is_told_which_to_take(mirror, ish):
    ish.can_manage = False

    with (
        provider_for(mirror.connection) as provider,
        pytest.raises(NotDone, match="the role Admin, or Owner"),
    ):
        provider.check()


class TestAri:
    @pytest.fixture
    def connection_settings(self, sim):
        return {"ari_base_url": sim.url, "ari_subscription_key": sim.ari.subscription_key}

    def test_a_refused_key_is_not_tried_again_until_someone_asks(self, mirror, operator, sim):
        sim.ari.subscription_key, ours = "changed", sim.ari.subscription_key
        mirror.sync()
        mirror.sync()
        sim.advance(3600)

        assert len(sim.calls) == len(mirror.audit("connection.sign_in")) == 1
        assert schedule.due_tasks() == []
        assert "refused the subscription key. The error code is UNAUTHORIZED." in operator.get("/").text
        sim.ari.subscription_key = ours
        operator.get("/sync").press("Try again")
        assert [done.error for done in mirror.sync()] == [None]

    def test_its_gateways_quota_is_a_wait(self, mirror, sim):
        sim.faults.add(Fault.GATEWAY, "", status=403, seconds=120)

        assert "asked for a pause of 120 s" in str(mirror.sync()[0].error)
        assert "limiting requests" in str(mirror.sync()[0].error)
        assert (len(sim.calls), mirror.connection.refusal) == (1, None)


def test_retry_after_stops_every_call_of_the_connection(mirror, sim, shop):
    mirror.sync()
    sim.faults.add(Fault.RATE_LIMIT, "", seconds=120)
    mirror.sync()
    made = len(sim.calls)

    assert "limiting requests" in str(mirror.quick()[0].error)
    assert len(sim.calls) == made
