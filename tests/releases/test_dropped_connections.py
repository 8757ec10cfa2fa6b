"""A release stored a connection that was cut off as an error that it did not recognise."""

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.deliveries.models import Chain, ChainTally
from tests.releases.test_upgrades import known, released  # noqa: F401

pytestmark = pytest.mark.engines("sqlite", "postgresql")

REWORD = "UPDATE errors SET text = :text, folded = lower(:text) WHERE cause LIKE 'other-%'"


def test_its_dead_letter_gets_the_cause_and_the_warning(released, start_app):  # noqa: F811
    url = released.database_url or f"sqlite:///{released.data_dir}/hookwatch.db"
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        connection.execute(sa.text(REWORD), {"text": "Connection reset by peer"})

    with start_app(released).app_context():
        chain = db.session.scalars(sa.select(Chain).filter_by(cause="dropped")).one()
        tally = db.session.scalars(sa.select(ChainTally).filter_by(cause="dropped")).one()
        assert (chain.timed_out, chain.error.label) == (True, "Connection cut off")
        assert (tally.state, tally.count) == (chain.state, 1)
