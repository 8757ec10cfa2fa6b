"""A form about a user, a token or a session acts on what its reader saw, however old its tab is."""

import pytest

from dashboard.accounts import links, queries
from dashboard.accounts.models import ApiToken, Role
from dashboard.core.handovers import Handover
from dashboard.core.seen import encode
from tests.support.visitor import PASSWORD, Visitor

NEW = {"password": "another long password", "again": "another long password"}


def roles():
    return {user.email: user.role for user in queries.users()}


def invite(admin, email, role="viewer"):
    return admin.get("/users").press("Add and show their link", email=email, role=role)


@pytest.mark.parametrize("button", ["Remove", "Change role", "Reset password"])
def test_a_removed_users_form_never_reaches_the_next_user(mirror, admin, button):
    old_tab = invite(admin, "first@example.com")
    admin.get("/users").press("Remove", beside="first@")
    invite(admin, "second@example.com")

    page = old_tab.press(button, beside="first@", role="admin")

    assert page.refusal == "That user has already been removed."
    assert roles() == {"admin@example.com": "admin", "second@example.com": "viewer"}
    assert not mirror.audit("user.reset_password")


def test_a_role_that_a_colleague_changed_is_not_overwritten(admin, viewer):
    old_tab = admin.get("/users")
    admin.get("/users").press("Change role", beside="viewer@", role="admin")

    assert "has changed since" in old_tab.press("Change role", beside="viewer@", role="operator").refusal
    assert "has changed since" in old_tab.press("Remove", beside="viewer@").refusal
    assert roles()["viewer@example.com"] == "admin"


def test_a_reset_is_repeated_neither_by_a_reload_nor_by_its_old_form(app, mirror, admin, viewer):
    form = admin.get("/users")
    result = form.press("Reset password")
    viewer.get(result.texts(".handout code")[0]).press("Save and sign in", **NEW)

    assert result.response.request.method == "GET"
    assert not admin.get(result.url).texts(".handout")
    assert "has changed since" in form.press("Reset password").refusal
    assert Visitor(app).sign_in("viewer@example.com", NEW["password"]).url == "/"


@pytest.mark.parametrize("action", ["remove", "role", "reset"])
def test_the_last_admin_who_can_sign_in_stays(admin, action):
    links.invite("invited@example.com", Role.ADMIN, "test")
    user = queries.user_by_email("admin@example.com")
    seen = encode({"email": user.email, "role": user.role, "password": user.password_mark})

    assert "the only admin" in admin.post(f"/users/{user.id}/{action}", role="viewer", seen=seen).refusal
    assert (user.role, bool(user.password_hash)) == ("admin", True)


def test_a_revoked_tokens_form_never_reaches_a_new_token_of_that_name(mirror, admin):
    old_tab = admin.get("/tokens").press("Create token", name="deploy", role="viewer")
    admin.get("/tokens").press("Revoke")
    admin.get("/tokens").press("Create token", name="deploy", role="viewer")

    assert old_tab.press("Revoke").refusal == "That token has already been revoked."
    assert len(mirror.all(ApiToken)) == 1


def test_a_token_name_is_taken_whatever_its_case(admin):
    admin.get("/tokens").press("Create token", name="Équipe", role="viewer")

    assert (
        "already a token" in admin.get("/tokens").press("Create token", name="équipe", role="viewer").refusal
    )


def test_a_new_token_is_shown_once_and_is_in_no_cookie(app, mirror, admin):
    form = {"csrf_token": admin.get("/tokens").csrf_token, "name": "deploy", "role": "viewer"}
    assert admin.send("POST", "/tokens", data=form).status_code == 303
    cookie = app.session_interface.get_signing_serializer(app).loads(
        admin.client.get_cookie("hookwatch").value
    )
    [waiting] = [each.content for each in mirror.all(Handover)]
    admin.refresh("/sync/status")

    [token] = admin.get("/tokens").texts(".handout code")

    assert token not in f"{cookie} {waiting}"
    assert not admin.get("/tokens").texts(".handout")
    assert not mirror.all(Handover)


def test_a_second_sign_in_tab_leads_in(app, viewer):
    browser = Visitor(app)
    second_tab = browser.get("/login?next=/audit")
    browser.sign_in("viewer@example.com")

    page = second_tab.press("Sign in", email="viewer@example.com", password=PASSWORD)

    assert (page.url, page.refusal) == ("/audit", None)
    assert "already signed in, as viewer@example.com" in page.text


def test_an_expired_sign_in_form_is_replaced_by_one_that_works(app, viewer):
    old_tab = Visitor(app).get("/login")
    old_tab.visitor.client.delete_cookie("hookwatch")
    credentials = {"email": "viewer@example.com", "password": PASSWORD}

    page = old_tab.press("Sign in", **credentials)

    assert "expired" in page.refusal
    assert page.press("Sign in", **credentials).url == "/"


@pytest.mark.parametrize(
    ("origin", "lands_on"), [("http://localhost", "/login"), ("https://other.example", "/")]
)
def test_an_old_tab_signs_out_and_another_site_does_not(viewer, origin, lands_on):
    old_token = viewer.get("/").csrf_token
    viewer.get("/").press("Sign out")
    viewer.sign_in("viewer@example.com")

    viewer.send("POST", "/logout", data={"csrf_token": old_token}, headers={"Origin": origin})

    assert viewer.get("/").url == lands_on


def test_a_strangers_refused_form_stores_little(app, mirror):
    stranger = Visitor(app)
    form = {"csrf_token": stranger.get("/login").csrf_token, "email": "x" * 100_000, "password": "guess"}

    stranger.send("POST", "/login", data=form | {"other": "x" * 400_000})

    [kept] = mirror.all(Handover)
    assert len(kept.content) < 1000
