"""A process that freezes past its lease, and then wakes."""

import pytest
import sqlalchemy as sa

from dashboard.core import database, db_errors
from dashboard.core.database import db, lock
from dashboard.core.leases import LeaseLost
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync.models import Pass
from tests.support.holding import reply_held
from tests.support.mirror import calls
from tests.support.waiting import at_once

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_a_stalled_job_runner_starts_no_new_call(app, mirror, sim, ish, shop):
    for _ in range(3):
        ish.add_delivery(shop)
    mirror.sync()
    job = mirror.start_job()

    with reply_held(app, sim, "/redeliver", mirror.run_jobs):
        sim.advance(46)
        assert mirror.take_lease(f"job:{job.id}")
        made = len(sim.calls)

    assert len(sim.calls) == made
    sim.advance(46)
    mirror.run_jobs()
    assert len(calls(sim, "/redeliver")) == 3
    assert {chain.state for chain in mirror.all(Chain)} == {"recovered"}


def test_a_stalled_pass_overwrites_nothing_newer(app, mirror, sim, ish, shop):
    mirror.sync()

    with pytest.raises(LeaseLost), reply_held(app, sim, "webhook-endpoints$", mirror.sync, "GET"):  # noqa: PT012
        sim.advance(46)
        ish.deactivate(shop)
        mirror.sync()
        passes = len(mirror.all(Pass))

    assert mirror.endpoint(shop).status == "inactive"
    assert len(mirror.all(Pass)) == passes


def test_a_stalled_sign_in_does_not_replace_newer_tokens(app, mirror, sim):
    def sign_in():
        with provider_for(mirror.connection) as provider:
            list(provider.list_endpoints())

    with reply_held(app, sim, "/auth/login", sign_in):
        sim.advance(46)
        sign_in()
        newer = mirror.connection.refresh_token

    assert mirror.connection.refresh_token == newer


@pytest.mark.engines("postgresql")
def test_a_frozen_process_loses_its_locks(app, mirror, shop, monkeypatch):
    mirror.sync()
    key = mirror.endpoint(shop).id
    monkeypatch.setattr(db_errors, "STALL_SECONDS", 0.2)
    db.session.commit()
    db_errors.limit_stalls()
    db.session.execute(sa.update(Endpoint).values(url="stale"))

    assert at_once(app, lambda: lock(Endpoint, key)) == [None]

    with pytest.raises(db_errors.FAILURES):
        db.session.commit()
    db.session.rollback()
    lock(Endpoint, key)
    assert db.session.get(Endpoint, key).url == shop.url
    assert (
        db.session.scalar(sa.text("SHOW idle_in_transaction_session_timeout")) == f"{database.STALL_SECONDS}s"
    )
