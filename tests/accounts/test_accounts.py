from datetime import timedelta
from urllib.parse import urlsplit

from dashboard.accounts import links
from dashboard.accounts.models import User
from dashboard.audit.models import Entry
from dashboard.core import clock
from dashboard.core.database import db
from tests.support.visitor import PASSWORD, Visitor

NEW = {"password": "another long password", "again": "another long password"}
WRONG = "The email or the password is wrong."
WAIT = "Too many wrong passwords. Try again in 15 minutes."


def is_signed_in(visitor):
    return visitor.get("/audit").url == "/audit"


def handed_out(page):
    return urlsplit(page.texts(".handout code")[0]).path


def test_back_to_the_set_up_link_leads_the_new_admin_on(app, mirror):
    owner, link = Visitor(app), f"/welcome/{links.set_up_token()}"
    owner.get(link).press("Save and sign in", email="ops@example.com", **NEW)

    assert "You are already signed in, as ops@example.com." in owner.get(link).text
    assert Visitor(app).get(link).status == 404


def test_the_first_admin_needs_the_set_up_link_and_it_works_once(app, mirror):
    stranger, owner = Visitor(app), Visitor(app)
    link, spare = (f"/welcome/{links.set_up_token()}" for _ in range(2))
    assert "Open the set-up link" in stranger.get("/").text
    assert stranger.get("/welcome/guess").status == 404

    form = owner.get(link)
    assert (
        "at least 12"
        in form.press("Save and sign in", email="ops@example.com", password="short", again="short").text
    )
    form.press("Save and sign in", email=" Ops@Example.com ", **NEW)

    [user] = mirror.all(User)
    assert (user.email, user.role, user.password_hash[:10]) == ("ops@example.com", "admin", "$argon2id$")
    assert is_signed_in(owner)
    assert stranger.get(link).status == stranger.get(spare).status == 404
    assert links.set_up_token() is None


def test_signing_in_is_throttled_and_audited(app, mirror, sim, viewer):
    guesser = Visitor(app)
    assert [guesser.sign_in("viewer@example.com", "guess").refusal for _ in range(6)] == [WRONG] * 5 + [WAIT]
    assert guesser.sign_in(" VIEWER@example.com").refusal == WAIT
    sim.advance(15 * 60 + 1)
    guesser.sign_in(" VIEWER@example.com")

    assert is_signed_in(guesser)
    assert [each.outcome for each in mirror.audit("user.sign_in")] == [
        "succeeded",
        *["failed"] * 5,
        "succeeded",
    ]


def test_a_password_typed_as_the_email_is_not_kept(app, mirror):
    Visitor(app).sign_in("my-secret-password")

    assert [each.actor for each in mirror.all(Entry, action="user.sign_in")] == ["unknown user"]
    assert "my-secret" not in str(
        [db.session.execute(table.select()).all() for table in db.metadata.sorted_tables]
    )


def test_changing_a_password_ends_the_other_sessions(app, viewer):
    elsewhere = Visitor(app)
    elsewhere.sign_in("viewer@example.com")
    assert "is wrong" in viewer.get("/account").press("Change the password", current="no", **NEW).text
    assert is_signed_in(elsewhere)

    viewer.get("/account").press("Change the password", current=PASSWORD, **NEW)

    assert (is_signed_in(viewer), is_signed_in(elsewhere)) == (True, False)


def test_a_copied_cookie_dies_with_its_session(app, viewer):
    thief = Visitor(app)
    thief.client.set_cookie("hookwatch", viewer.client.get_cookie("hookwatch").value)
    assert is_signed_in(thief)
    viewer.get("/account").press("Sign out")

    assert not is_signed_in(thief)


def test_removing_a_user_ends_their_sessions(admin, viewer):
    admin.get("/users").press("Remove")

    assert not is_signed_in(viewer)


def test_a_reset_ends_the_password_and_gives_a_one_time_link(app, admin, viewer):
    link = handed_out(admin.get("/users").press("Reset password"))
    assert not is_signed_in(viewer)
    assert viewer.sign_in("viewer@example.com").refusal == WRONG

    viewer.get(link).press("Save and sign in", **NEW)

    assert is_signed_in(viewer)
    assert Visitor(app).get(link).status == 404


def test_an_invitation_lasts_a_day(app, sim, admin):
    link = handed_out(
        admin.get("/users").press("Add and show their link", email="new@example.com", role="operator")
    )
    assert Visitor(app).get(link).status == 200
    sim.advance(24 * 3600)

    assert Visitor(app).get(link).status == 404


def test_the_audit_page_filters(admin, viewer):
    assert len(admin.get("/audit?action=user.sign_in").texts("tbody tr")) == 2
    [row] = admin.get("/audit?action=user.sign_in&actor=VIEWER@example.com&outcome=succeeded").texts(
        "tbody tr"
    )
    assert "viewer@example.com" in row
    assert "No entry matches" in admin.get("/audit?q=100%25").text
    assert admin.get("/audit?outcome=great").status == 400


def test_nothing_from_a_fast_clock_outlasts_its_time(app, sim, admin, monkeypatch):
    with monkeypatch.context() as fast:
        fast.setattr(clock, "source", lambda: sim.clock.now() + timedelta(days=2))
        link = handed_out(
            admin.get("/users").press("Add and show their link", email="new@example.com", role="viewer")
        )
        (elsewhere := Visitor(app)).sign_in("admin@example.com")
        for _ in range(5):
            Visitor(app).sign_in("admin@example.com", "guess")

    assert Visitor(app).get(link).status == 404
    assert not is_signed_in(elsewhere)
    assert elsewhere.sign_in("admin@example.com").refusal is None
