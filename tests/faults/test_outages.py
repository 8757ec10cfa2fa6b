"""The database fails, or its disk fills."""

import pytest
import sqlalchemy as sa

from dashboard.core import db_errors
from dashboard.core.database import db
from dashboard.mirror.deliveries.models import Delivery
from dashboard.operations.rotation import secrets
from dashboard.operations.rotation.models import Cutover
from tests.support import recount
from tests.support.holding import reply_held
from tests.support.mirror import ACTOR, calls
from tests.support.visitor import Visitor
from tests.support.waiting import wait_until


@pytest.fixture
def fill_disk(app):
    """SQLite gives the same error at its limit of pages as on a full disk. Returns a function that lifts it."""

    def no_more_pages(connection, _record):
        connection.execute("PRAGMA max_page_count = 1")

    def switch(change):
        db.session.commit()
        change(db.engine, "connect", no_more_pages)
        db.engine.dispose()

    return lambda: switch(sa.event.listen) or (lambda: switch(sa.event.remove))


@pytest.mark.new_app
@pytest.mark.engines("sqlite")
def test_a_full_disk_is_named_and_damages_nothing(mirror, operator, fill_disk, ish, shop):
    mirror.sync()
    for _ in range(500):
        ish.add_delivery(shop)
    free_space = fill_disk()

    assert mirror.sync()[-1].error == db_errors.disk_full()

    assert "disk is full" in operator.get("/").text
    assert not mirror.situation().all_clear
    assert not mirror.all(Delivery)
    free_space()
    mirror.sync()
    assert db.session.scalar(sa.text("PRAGMA integrity_check")) == "ok"
    recount.assert_mirror_equals_provider(mirror, ish)
    recount.assert_counts_equal_a_recount(mirror)


@pytest.mark.new_app
@pytest.mark.engines("sqlite")
def test_on_a_full_disk_an_action_is_refused_and_nothing_is_sent(mirror, operator, fill_disk, sim, ish, shop):
    dead = [ish.add_delivery(shop) for _ in range(500)]
    mirror.sync()
    preview = operator.get(f"/jobs/{mirror.preview().id}")
    fill_disk()

    refused = preview.press(f"Redeliver {len(dead)} dead letters")

    assert (refused.status, refused.text) == (503, str(db_errors.disk_full()))
    assert not calls(sim, "/redeliver")


@pytest.mark.engines("postgresql")
def test_a_secret_that_arrives_while_the_database_is_down_is_not_lost(
    app, postgres, mirror, sim, shop, caplog
):
    caplog.set_level("WARNING", "dashboard")
    mirror.sync()
    db.session.commit()

    with reply_held(app, sim, "/rotate-secret", lambda: mirror.rotate(shop)) as rotating:
        postgres.crash()
        try:
            assert [Visitor(app).get(path).status for path in ("/healthz", "/readyz")] == [200, 503]
            rotating.release()
            wait_until(lambda: "cannot be recorded yet" in caplog.text)
        finally:
            postgres.start()

    assert secrets.reveal(mirror.all(Cutover)[0], ACTOR) == shop.secret
    assert len(calls(sim, "/rotate-secret")) == 1
