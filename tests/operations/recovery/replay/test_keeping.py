"""A replay's secret and its record, through time, a change of key and a restore."""

import pytest

from dashboard.core.encryption import unseal
from dashboard.core.errors import UserError
from dashboard.core.transactions import transaction
from dashboard.maintenance import keys
from dashboard.mirror.replays.models import Replay
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery import runner
from dashboard.operations.recovery.models import Job
from dashboard.operations.recovery.replay import actions
from tests.support.mirror import ACTOR
from tests.support.recount import assert_counts_equal_a_recount

on_sqlite = pytest.mark.engines("sqlite")


def test_the_secret_is_wiped_after_a_day_and_the_job_waits_for_it(
    sim, mirror, shop, receiver, outage, replay
):
    outage(2)
    job = replay(run=False)
    sim.advance(86_399)
    actions.wipe_expired_secrets()
    assert job.secret
    sim.advance(2)
    actions.wipe_expired_secrets()
    assert (job.secret, job.halt) == (None, "secret")
    with pytest.raises(UserError, match="Give it again"):
        actions.resume(job, ACTOR)

    actions.resume(job, ACTOR, shop.secret)
    mirror.run_jobs()

    assert (len(receiver.processed), job.secret) == (2, None)


def test_the_secret_follows_a_change_of_key_and_is_wiped_with_a_lost_one(app, shop, outage, replay):
    outage(1)
    job = replay(run=False)
    with transaction():
        keys.reseal(app.config["SECRET_KEY"], "the second key of the tests")
    app.config["SECRET_KEY"] = "the second key of the tests"
    assert unseal(job.secret) == shop.secret

    app.config["SECRET_KEY"] = "the third key of the tests"
    with transaction():
        keys.adopt_new_key()

    assert (job.secret, job.halt) == (None, "secret")


@on_sqlite
def test_a_restore_keeps_what_was_replayed_since_the_backup(
    hookwatch, go_back, mirror, receiver, outage, replay, states
):
    whole, half = outage(2), outage(2, gap=0.01)
    hookwatch("backup", "backup.db")
    later = outage(1)
    replay(ids=whole + later)
    job = replay(run=False)
    runner.run(job.id, lambda: len(receiver.processed) == 4 and jobs.cancel(job, ACTOR))

    assert not go_back().failed

    assert states(whole + later + half) == ["recovered"] * 3 + ["open"] * 2
    assert [mirror.chain(each).replay for each in half] == ["partial"] * 2
    assert [each.status for each in mirror.all(Replay)] == [200] * 4
    assert_counts_equal_a_recount(mirror)


@on_sqlite
def test_a_job_in_the_backup_does_not_send_again_what_it_has_sent_since(
    hookwatch, go_back, mirror, receiver, outage, replay, states
):
    dead = outage(3)
    job = replay(run=False)
    hookwatch("backup", "backup.db")
    runner.run(job.id, lambda: receiver.processed and jobs.pause(job, ACTOR))
    go_back()
    [job] = mirror.all(Job)
    assert (job.halt, states(dead)) == ("restored", ["recovered", "redelivering", "redelivering"])

    mirror.sync()
    with transaction():
        job.connection.restored = False
    actions.resume(job, ACTOR)
    mirror.run_jobs()

    assert (len(receiver.received), set(states(dead))) == (3, {"recovered"})
