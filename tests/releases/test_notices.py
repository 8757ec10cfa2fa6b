"""Notices that were waiting at an upgrade go out as they were written, under the keys that their incidents have."""

import re

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.encryption import seal
from dashboard.core.transactions import transaction
from dashboard.monitoring.alerts import dispatch, queries
from dashboard.monitoring.alerts.channel_models import Notice, Recipient
from dashboard.monitoring.alerts.models import Alert
from tests.releases.test_upgrades import known, released  # noqa: F401
from tests.support.listeners import Listener

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_waiting_notices_go_out_with_their_words_and_keys(released, start_app):  # noqa: F811
    with start_app(released).app_context(), Listener() as listener:
        waiting = db.session.scalars(sa.select(Notice).where(queries.IS_WAITING)).all()
        written = sorted((each.title.params["text"], each.body.params["text"]) for each in waiting)
        for each in [*waiting, *db.session.scalars(sa.select(Recipient))]:
            key = db.session.get_one(Alert, each.alert_id).thread_key
            assert each.thread_key == key == f"hookwatch-alert-{each.alert_id}"

        with transaction():
            for channel in queries.channels():
                channel.url, channel.retry_at = seal(listener.url), None
        for thread in dispatch.send_due():
            thread.join()

    sent = [
        (each["title"], re.sub(r"^This notification is late.*\n", "", each["message"]))
        for each in listener.notices
    ]
    assert sorted(sent) == written != []
