"""One's own sessions, and disabled users."""

from urllib.parse import urlsplit

import pytest

from dashboard.accounts import links, passwords, queries
from dashboard.accounts.models import Role, Session
from tests.support.visitor import PASSWORD, Visitor

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 CriOS/140.0 Safari/604.1"
)


def is_in(visitor):
    return visitor.get("/account").url == "/account"


def elsewhere(app, user_agent):
    visitor = Visitor(app)
    visitor.client.environ_base |= {"HTTP_USER_AGENT": user_agent, "REMOTE_ADDR": "192.0.2.7"}
    visitor.sign_in("viewer@example.com")
    return visitor


def test_people_see_their_own_sessions_and_end_one(app, sim, viewer, admin):
    sim.advance(600)
    laptop = elsewhere(app, FIREFOX)
    sim.advance(600)
    phone = elsewhere(app, IPHONE)
    sim.advance(600)
    page = viewer.get("/account")
    assert page.texts("#sessions li") == [
        "Chrome on iPhone Password Signed in 10 min ago, from 192.0.2.7 End session",
        "Firefox on Linux Password Signed in 20 min ago, from 192.0.2.7 End session",
        "Unknown browser Password Signed in 30 min ago, from 127.0.0.1 This session",
    ]

    page.press("End session")

    assert [is_in(each) for each in (viewer, laptop, phone)] == [True, True, False]
    assert "already ended" in page.press("End session").refusal


def test_ending_all_the_others_ends_those_that_were_shown(app, viewer):
    shown = [elsewhere(app, FIREFOX) for _ in range(2)]
    page = viewer.get("/account")
    later = elsewhere(app, IPHONE)

    assert "2 sessions have ended" in page.press("End all the others").text
    assert [is_in(each) for each in (*shown, later, viewer)] == [False, False, True, True]


def test_nobody_ends_the_session_of_another(mirror, viewer, admin):
    [theirs] = mirror.all(Session, user_id=queries.user_by_email("admin@example.com").id)

    assert viewer.post("/account/sessions/end", sessions=theirs.fingerprint).status == 404
    assert is_in(admin)


def test_a_disabled_user_has_no_way_in_but_the_command_line(app, hookwatch, admin, viewer):
    invitation = links.invite("new@example.com", Role.VIEWER, "test")
    new = {"password": PASSWORD, "again": PASSWORD}
    for email in ("viewer@", "new@"):
        admin.get("/users").press("Disable", beside=email)

    assert not is_in(viewer)
    assert "is disabled" in viewer.sign_in("viewer@example.com").refusal
    assert (
        "is disabled" in Visitor(app).get(f"/welcome/{invitation}").press("Save and sign in", **new).refusal
    )

    link = urlsplit(hookwatch("user", "reset", "viewer@example.com").out.strip()).path
    assert viewer.get(link).press("Save and sign in", **new).url == "/"


def test_a_disabled_admin_does_not_count_as_the_last_one(app, admin):
    Visitor.signed_in(app, "admin", "second@example.com")
    page = admin.get("/users").press("Disable")

    assert "only admin" in page.press("Change role", beside="admin@", role="viewer").refusal


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("used_to", ["sign in", "choose another"])
def test_a_password_that_is_reset_while_it_is_checked_opens_nothing(
    app, mirror, viewer, monkeypatch, used_to
):
    matches, made = passwords._matches, []

    def reset_meanwhile(*given):
        made.append(links.reset_password(queries.user_by_email("viewer@example.com"), "test"))
        return matches(*given)

    monkeypatch.setattr(passwords, "_matches", reset_meanwhile)
    if used_to == "sign in":
        Visitor(app).sign_in("viewer@example.com")
    else:
        new = "another long password"
        viewer.get("/account").press("Change the password", current=PASSWORD, password=new, again=new)

    assert mirror.all(Session) == []
    assert Visitor(app).get(f"/welcome/{made[0]}").status == 200
