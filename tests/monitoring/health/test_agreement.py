"""The overview, the badges, the dead-letter page, the alerts and the metrics tell one story."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from types import SimpleNamespace

import pytest

from dashboard.core import clock
from dashboard.entrypoints.web import badges
from dashboard.mirror.deliveries.models import Delivery
from dashboard.monitoring.alerts import queries
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.health.checks import CHECKS
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.visitor import Script

HOUR, DAY = 3600, 86_400


def all_well(it):
    it.watcher.after(60)


def one_failure(it):
    it.sim.advance(1)
    it.receiver.fail(503)
    it.watcher.emit()
    it.watcher.after(1)


def a_new_outage(it):
    it.sim.advance(1)
    it.receiver.fail(503)
    it.watcher.emit(2)
    it.watcher.after(1)


def an_outage(it):
    it.watcher.outage(it.receiver)


def a_lone_event_that_keeps_failing(it):
    it.watcher.turn_off("stuck")
    one_failure(it)
    it.watcher.after(1200, 60)


def one_type_fails(it):
    it.receiver.fail(500, only="settlement.*")
    it.ish.emit("settlement.executed")
    it.sim.advance(200)
    it.ish.emit("deposit.confirmed")
    it.sim.settle()
    it.watcher.after(1)


def a_dead_letter(it):
    it.ish.add_delivery(it.shop)
    it.watcher.after(1)


def a_stall(it, seconds=960):
    delivery = it.ish.add_delivery(it.shop, status=Status.DELIVERED, created_at=clock.now())
    delivery.overrides = {"status": 0, "attemptCount": 0, "lastAttemptAt": None}
    it.watcher.after(seconds)


def a_short_stall(it):
    a_stall(it, 360)


def an_unknown_status(it):
    it.ish.add_delivery(it.shop, status=6)
    it.watcher.after(1)


def silence(it):
    last_week = clock.now() - timedelta(weeks=1)
    for minute in range(-60, 120):
        it.ish.add_delivery(
            it.shop, status=Status.DELIVERED, created_at=last_week + timedelta(minutes=minute)
        )
    it.watcher.after(HOUR)


def sync_fails(it):
    it.sim.faults.add(Fault.ERROR, path="webhook", times=None)
    it.watcher.after(10, 120)


def a_dead_worker(it):
    it.sim.advance(600)


def a_strangers_endpoint(it):
    it.ish.add_endpoint("https://stranger.example.com/in")
    it.watcher.after(1)


def an_old_secret(it):
    it.sim.advance(91 * DAY)
    it.watcher.emit()
    it.watcher.after(1)


@dataclass
class Expected:
    kinds: list[str]
    badge: str
    rules: list[str]
    all_clear: bool = False


SITUATIONS = {
    all_well: Expected([], "healthy", [], all_clear=True),
    one_failure: Expected(["retrying"], "retrying", []),
    a_new_outage: Expected(["failing"], "failing", []),
    an_outage: Expected(["failing"], "failing", ["failing"]),
    a_lone_event_that_keeps_failing: Expected(["failing"], "failing", ["failing"]),
    one_type_fails: Expected(["retrying"], "retrying", ["stuck"]),
    a_dead_letter: Expected(["owed"], "owed", ["owed"]),
    a_short_stall: Expected(["stalled"], "stalled", []),
    a_stall: Expected(["stalled"], "stalled", ["stalled"]),
    an_unknown_status: Expected(["unknown_delivery"], "unknown", []),
    silence: Expected(["silent"], "silent", ["silent"]),
    sync_fails: Expected(["sync_down"], "stale", ["sync_down"]),
    a_dead_worker: Expected(["sync_down"], "stale", []),
    a_strangers_endpoint: Expected(["registered"], "healthy", ["registered"]),
    an_old_secret: Expected(["old_secret"], "healthy", ["old_secret"], all_clear=True),
}


@pytest.fixture
def it(watcher, sim, ish, receiver, shop):
    return SimpleNamespace(watcher=watcher, sim=sim, ish=ish, receiver=receiver, shop=shop)


@pytest.fixture
def assert_all_agree(app, viewer, mirror, shop):
    prometheus = Script(app, "viewer")

    def check(expected):
        if "Sign in" in viewer.get("/").buttons:  # A long wait ends a session.
            viewer.sign_in("viewer@example.com")
        overview, metrics = viewer.get("/"), prometheus.get("/metrics").text

        def labels(name, label):
            return re.findall(rf'^hookwatch_{name}{{.*{label}="(\w+)".*}} [1-9]', metrics, re.MULTILINE)

        assert [row["data-kind"] for row in overview.soup.select("[data-kind]")] == expected.kinds
        assert labels("findings", "kind") == expected.kinds

        with app.test_request_context():
            word = [badges.word(expected.badge)]
        row = f"#endpoint-{mirror.endpoint(shop).id} .badge"
        assert overview.texts(row) == viewer.get("/endpoints").texts(row) == word
        assert viewer.get(f"/endpoints/{shop.id}").texts("h1 .badge") == word

        alerts = queries.open_alerts([mirror.connection])
        assert [alert.rule for alert in alerts] == labels("alerts_open", "rule") == expected.rules
        assert all(set(alert.rule.spec.watches) & set(expected.kinds) for alert in alerts)

        assert bool(overview.texts(".all-clear")) is expected.all_clear
        assert ("Nothing is unresolved" in viewer.get("/dead-letters").text) is expected.all_clear
        assert bool(labels("all_clear", "connection")) is expected.all_clear

    return check


@pytest.mark.parametrize("bring_about", SITUATIONS, ids=lambda each: each.__name__)
def test_everything_agrees_and_turning_the_rules_off_hides_nothing(assert_all_agree, it, bring_about):
    expected = SITUATIONS[bring_about]
    bring_about(it)
    assert_all_agree(expected)

    it.watcher.turn_off(*Rule)
    it.watcher.check()
    assert_all_agree(replace(expected, rules=[]))


@pytest.mark.engines("postgresql")
@pytest.mark.parametrize("bring_about", [an_outage, one_type_fails, a_dead_letter, silence])
def test_everything_agrees_on_the_other_engine(assert_all_agree, it, bring_about):
    bring_about(it)
    assert_all_agree(SITUATIONS[bring_about])


def test_a_raised_threshold_hides_no_finding(assert_all_agree, it):
    it.watcher.set_thresholds("silent", events=1000)
    silence(it)
    assert_all_agree(Expected(["silent"], "silent", []))


def test_a_lowered_threshold_lowers_the_finding_too(assert_all_agree, it):
    it.watcher.set_thresholds("failing", events=1)
    one_failure(it)
    it.watcher.after(60)
    assert_all_agree(Expected(["failing"], "failing", ["failing"]))


@pytest.mark.engines("sqlite", "postgresql")
def test_a_finding_begins_with_its_oldest_delivery(it, mirror):
    days = {"HTTP 401": 2, "HTTP 500": 5, "HTTP 503": 3}
    for error, age in days.items():
        it.ish.add_delivery(it.shop, last_error=error, created_at=clock.now() - timedelta(days=age))
        it.ish.add_delivery(it.shop, status=Status.RETRYING, attempt_count=age, last_error=error)
    it.sim.advance(1)
    it.watcher.emit()
    mirror.sync()

    for finding, status in zip(mirror.situation().findings, ("dead_letter", "retrying"), strict=True):
        assert finding.since == min(each.created_at for each in mirror.all(Delivery, status=status))


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("oldest", [Status.RETRYING, Status.DEAD_LETTER])
def test_an_endpoint_is_failing_since_its_first_failure_after_the_last_success(it, mirror, oldest):
    it.sim.advance(DAY)
    now = clock.now()
    history = [
        (Status.DEAD_LETTER, 10, "HTTP 401", 900),
        (Status.RETRYING, 9, "HTTP 401", 210),
        (Status.DELIVERED, 1, None, 200),
        (oldest, 9, "HTTP 503", 150),
        (Status.RETRYING, 5, "HTTP 503", 100),
    ]
    for status, attempts, error, minutes in history:
        created_at = now - timedelta(minutes=minutes)
        it.ish.add_delivery(it.shop, "deposit.confirmed", status, attempts, error, created_at)
    mirror.sync()

    (finding,) = [each for each in mirror.situation().findings if each.kind is FindingKind.FAILING]
    assert abs(finding.since - (now - timedelta(minutes=150))) < timedelta(seconds=1)


def test_every_kind_has_a_check():
    assert set(CHECKS) == set(FindingKind)
