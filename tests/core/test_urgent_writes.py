import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from dashboard.core.database import db, urgent_write

pytestmark = [pytest.mark.engines("sqlite"), pytest.mark.new_app]


@pytest.fixture
def other_writer(app):
    with closing(sqlite3.connect(db.engine.url.database)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield connection


def test_it_keeps_trying_for_the_lock_and_leaves_the_connection_patient(other_writer):
    refusals = []

    @sa.event.listens_for(db.engine, "handle_error")
    def let_go_at_the_third(context):
        refusals.append(context)
        if len(refusals) == 3:
            other_writer.rollback()

    with urgent_write() as connection:
        assert connection.exec_driver_sql("PRAGMA busy_timeout").scalar() == 60_000
    assert len(refusals) == 3


def test_it_gives_up_when_any_other_write_would(other_writer):
    sa.event.listen(
        db.engine, "checkout", lambda connection, *_: connection.execute("PRAGMA busy_timeout=30")
    )

    with pytest.raises(sa.exc.OperationalError, match="locked"), urgent_write():
        pass
