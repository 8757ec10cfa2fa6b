"""The sessions and tokens of a release gain a start and no expiry."""

import pytest

from dashboard.accounts import queries, sessions
from tests.releases.test_upgrades import as_admin, known, released  # noqa: F401

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_an_old_session_is_listed_and_an_old_token_never_expires(released, known, start_app):  # noqa: F811
    with (app := start_app(released)).app_context():
        old = sessions.find(known["session"])
        assert old.expires_at - old.started_at == sessions.LIFETIME
        assert {token.expires_at for token in queries.tokens()} == {None}

        page = as_admin(app).get("/account")
        assert "from an unknown address" in page.text
        page.press("End session")
        assert sessions.user_of(known["session"]) is None
