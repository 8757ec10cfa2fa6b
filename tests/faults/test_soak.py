from collections import Counter

import pytest

from dashboard.audit.models import OUTSIDE, Entry
from dashboard.ledger import crashes
from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries import chains
from dashboard.mirror.sync import freshness
from dashboard.operations.recovery.models import Job
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support import recount
from tests.support.soak import EVENT_TYPES, Soak

pytestmark = [pytest.mark.engines("sqlite", "postgresql"), pytest.mark.real_clock]


@pytest.mark.scale
def test_nothing_is_lost_or_doubled_under_faults(request, engine, mirror, installation, sim, ish, shop):
    ish.add_endpoint("https://ledger.example.com/hooks", sim.add_receiver("ledger", wire=False))
    for event_type in EVENT_TYPES * 10:
        ish.add_delivery(shop, event_type)
    mirror.sync()
    postgres = request.getfixturevalue("postgres") if engine == "postgresql" else None
    print("Seed:", seed := request.config.getoption("soak_seed"))
    soak = Soak(seed, sim, mirror, installation, postgres)

    for _ in range(request.config.getoption("soak_rounds")):
        soak.round()
    soak.calm_down()
    mirror.skip_the_waits()
    crashes.close_overdue(chains.following)
    assert not any(done.error for done in mirror.sync())

    assert not freshness.warnings(None)
    recount.assert_mirror_equals_provider(mirror, ish)
    recount.assert_counts_equal_a_recount(mirror)
    recount.assert_chain_states_equal_a_recount(mirror, ish)
    assert_no_chain_was_redelivered_twice(ish)
    assert_every_action_is_audited(mirror, ish, soak)
    for process in installation.processes:
        assert "Traceback" not in process.output, process.output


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
    assert outside == Counter(f"Made {key}." for key in soak.redelivered_by_a_script)

    entries = Counter((each.action, each.target, each.outcome) for each in mirror.all(Entry))
    ledger = Counter(
        (each.kind, each.target, each.state) for each in mirror.all(Operation) if each.state != "cancelled"
    )
    assert ledger <= entries
    assert any(kind == "secret.rotate" for kind, *_ in ledger)

    started = {job.id for job in mirror.all(Job) if job.started_at}
    assert started >= soak.jobs_accepted
    assert {each.target for each in mirror.audit("job.start")} == {f"job {number}" for number in started}
