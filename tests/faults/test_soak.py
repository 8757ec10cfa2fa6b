import json
from collections import Counter

import pytest

from dashboard.audit.models import OUTSIDE, Entry
from dashboard.ledger import crashes
from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.replays import coverage
from dashboard.mirror.sync import freshness
from dashboard.operations.recovery.models import Job
from dashboard.simulator.ishtaran.deliveries import Status
from tests.mirror.events.conftest import listener, served  # noqa: F401
from tests.support import recount
from tests.support.replay_soak import ReplaySoak
from tests.support.soak import EVENT_TYPES, RedeliverySoak

pytestmark = [pytest.mark.engines("sqlite", "postgresql"), pytest.mark.real_clock]


@pytest.fixture
def run_soak(request, engine, mirror, installation, sim):
    """Ends with a current mirror, and with no process having met an error that it did not expect."""

    def run(kind):
        postgres = request.getfixturevalue("postgres") if engine == "postgresql" else None
        print("Seed:", seed := request.config.getoption("soak_seed"))
        soak = kind(seed, sim, mirror, installation, postgres)
        for _ in range(request.config.getoption("soak_rounds")):
            soak.round()
        soak.calm_down()
        mirror.skip_the_waits()
        crashes.close_overdue(coverage.following)
        assert not any(done.error for done in mirror.sync())
        for process in installation.processes:
            assert "Traceback" not in process.output, process.output
        return soak

    return run


@pytest.mark.scale
def test_nothing_is_lost_or_doubled_under_faults(run_soak, mirror, sim, ish, shop):
    ish.add_endpoint("https://ledger.example.com/hooks", sim.add_receiver("ledger", wire=False))
    for event_type in EVENT_TYPES * 10:
        ish.add_delivery(shop, event_type)
    mirror.sync()

    soak = run_soak(RedeliverySoak)

    assert not freshness.warnings(None)
    recount.assert_mirror_equals_provider(mirror, ish)
    recount.assert_counts_equal_a_recount(mirror)
    recount.assert_chain_states_equal_a_recount(mirror, ish)
    assert_no_chain_was_redelivered_twice(ish)
    assert_every_action_is_audited(mirror, ish, soak)


class TestWithCapture:
    @pytest.fixture
    def connection_settings(self, sim, listener, connection_settings):  # noqa: F811
        return connection_settings | {
            "capture_url": f"http://127.0.0.1:{listener.getsockname()[1]}",
            "replay_hosts": "127.0.0.1",
            "ari_base_url": sim.url,
            "ari_subscription_key": sim.ari.subscription_key,
        }

    @pytest.mark.scale
    @pytest.mark.usefixtures("served")
    def test_no_event_is_processed_twice_when_replays_and_redeliveries_mix(self, run_soak, mirror, ish):
        soak = run_soak(ReplaySoak)

        for endpoint in soak.endpoints:
            times = Counter(each.body for each in endpoint.receiver.processed)
            twice = [(each.key, each.at) for each in endpoint.receiver.processed if times[each.body] > 1]
            assert not twice, f"{endpoint.receiver.name} processed one event under each of {twice}"
            assert_only_what_was_processed_is_resolved(mirror, endpoint, times)
        assert_ari_got_each_lost_event_once(mirror, soak)
        recount.assert_counts_equal_a_recount(mirror)
        assert_no_chain_was_redelivered_twice(ish)
        assert_the_two_were_mixed(mirror, ish, soak)


def assert_only_what_was_processed_is_resolved(mirror, endpoint, processed):
    states = {chain.provider_id: chain.state for chain in mirror.all(Chain)}
    for row in endpoint.log.with_status(Status.DEAD_LETTER):
        if not row.redelivered_from_id and row.event.body not in processed:
            assert states[row.id] in UNRESOLVED


def assert_ari_got_each_lost_event_once(mirror, soak):
    """Its receiver drops a repeat. Even so, only a replay whose outcome was unknown may be made again."""
    receiver, lost = soak.webhook.receiver, [chain for chain in mirror.all(Chain) if chain.lost]
    assert {chain.state for chain in lost} == {"recovered"}
    assert Counter(json.loads(each.body)["event_id"] for each in receiver.processed) == Counter(
        soak.ari_events
    )
    assert {each.key for each in receiver.duplicates} <= soak.sent_again


def assert_the_two_were_mixed(mirror, ish, soak):
    """Or the checks above would have had nothing to find."""
    replayed = [chain for chain in mirror.all(Chain, replay="arrived") if not chain.lost]
    assert {"unique", "group"} <= {each.strength for each in matches.for_chains(replayed).values()}
    assert soak.sent_again
    assert {row.id for row in ish.deliveries() if row.redelivered_from_id} - soak.redelivered_by_a_script


def assert_no_chain_was_redelivered_twice(ish):
    """A second redelivery may only follow, and target, a first that died."""
    families = recount.families(ish).values()
    assert sum(len(rows) > 1 for rows in families) >= 10
    for rows in families:
        assert [row.redelivered_from_id for row in rows[1:]] == [row.id for row in rows[:-1]]
        assert all(row.status == Status.DEAD_LETTER for row in rows[:-1])


def assert_every_action_is_audited(mirror, ish, soak):
    made = Counter(
        str(each.detail).split()[1].rstrip(".")
        for each in mirror.all(Entry, action="delivery.redeliver", outcome="succeeded")
    )
    redeliveries = {row.id for row in ish.deliveries() if row.redelivered_from_id}
    assert made == Counter(redeliveries - soak.redelivered_by_a_script)
    outside = Counter(str(each.detail) for each in mirror.all(Entry, actor=OUTSIDE))
    assert outside == Counter(f"Created {key}." for key in soak.redelivered_by_a_script)

    entries = Counter((each.action, each.target, each.outcome) for each in mirror.all(Entry))
    ledger = Counter(
        (each.kind, each.target, each.state) for each in mirror.all(Operation) if each.state != "cancelled"
    )
    assert ledger <= entries
    assert any(kind == "secret.rotate" for kind, *_ in ledger)

    started = {job.id for job in mirror.all(Job) if job.started_at}
    assert started >= soak.jobs_accepted
    assert {each.job_id for each in mirror.audit("job.start")} == started
