"""The audit log that 0.1.0 stored reads like a new one, and keeps its text."""

import pytest

from tests.audit.test_jobs import exported, rows
from tests.releases.test_upgrades import known, released  # noqa: F401
from tests.support.visitor import Visitor

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_its_jobs_are_rows_that_open_and_its_entries_stay_whole(released, start_app):  # noqa: F811
    app = start_app(released)
    with app.app_context():
        reader = Visitor.signed_in(app, "viewer", "reviewer@example.com")
        told = " | ".join(rows(reader, "/audit?actor=operator@example.com"))

        assert "Redelivered 1 dead letter to ledger.example.com" in told
        assert told.count("Dismissed 2 dead letters of ledger.example.com") == 2
        assert "Asked to redeliver 2 dead letters" in told
        assert "2 dead letters at 5 a second. 3 chosen ids Pause a job: operator@example.com" in told
        assert reader.get("/audit?action=alert.mute").soup.select_one("tbody a")["href"] == "/alerts/2"
        assert [(each["action"], each["target"]) for each in exported(reader, "job=5")] == [
            ("job.pause", "job 5"),
            ("job.start", "job 5"),
        ]
        assert len(exported(reader, "")) >= 60
