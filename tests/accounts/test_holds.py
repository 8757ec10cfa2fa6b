"""One-time links, for a user who awaits a review after a restore."""

import pytest

from dashboard.accounts import holds, links, queries
from dashboard.accounts.models import Role
from dashboard.core.transactions import transaction
from tests.support.visitor import PASSWORD, Visitor

NEW_PASSWORD = "another long password"


def choose_password(app, token):
    page = Visitor(app).get(f"/welcome/{token}")
    return page.press("Save and sign in", password=NEW_PASSWORD, again=NEW_PASSWORD)


@pytest.mark.engines("sqlite")
def test_a_reset_on_the_command_line_lets_that_user_in(app, hookwatch, go_back, mirror, admin, operator):
    hookwatch("backup", "backup.db")
    go_back("--no-carry-over")

    token = hookwatch("user", "reset", "admin@example.com").out.strip().rpartition("/")[2]

    assert choose_password(app, token).url == "/"
    assert [entry.target for entry in mirror.audit("user.keep")] == ["admin@example.com"]
    assert Visitor(app).sign_in("operator@example.com", PASSWORD).refusal == holds.WAITING


def test_a_held_user_is_refused_before_their_link_is_spent(app):
    token = links.invite("new@example.com", Role.VIEWER, "test")
    with transaction():
        holds.hold_everyone()

    assert choose_password(app, token).refusal == holds.WAITING
    assert queries.user_by_email("new@example.com").password_hash is None

    holds.release(holds.waiting(), "test")
    assert choose_password(app, token).url == "/"
