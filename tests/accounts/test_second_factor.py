from urllib.parse import urlsplit

import pytest

from dashboard.accounts import holds, links, queries, second_factor, sessions
from dashboard.accounts.models import Role
from dashboard.accounts.sessions import Device
from dashboard.core.database import db
from dashboard.maintenance import storage
from tests.support.authenticator import Authenticator
from tests.support.visitor import PASSWORD, Visitor
from tests.support.waiting import at_once

EMAIL = "viewer@example.com"
NEW = {"password": "another long password", "again": "another long password"}
ASKED = "/login/second-factor"


@pytest.fixture
def phone(sim, viewer):
    phone = Authenticator.set_up(viewer)
    sim.advance(60)
    return phone


def is_in(visitor):
    return visitor.get("/account").url == "/account"


def lets_in(app, code):
    page = Visitor(app).sign_in(EMAIL)
    assert page.url == ASKED
    return is_in(page.press("Verify", code=code).visitor)


def test_setting_up_needs_a_code_and_the_password_and_ends_other_sessions(app, viewer):
    (other := Visitor(app)).sign_in(EMAIL)
    page = viewer.get("/account/second-factor")
    phone = Authenticator(key := page.texts(".handout code")[0])
    assert page.soup.select(".qr-code svg path")
    assert other.get("/account/second-factor").texts(".handout code") != [key]

    assert "password is wrong" in page.press("Turn on", code=phone.code(), current="guess").refusal
    page = page.press("Turn on", code=phone.code(5), current=PASSWORD)
    assert "code is wrong" in page.refusal
    assert page.texts(".handout code") == [key]
    recovery = page.press("Turn on", code=phone.code(), current=PASSWORD).texts(".handout code")[0].split()

    assert (len(set(recovery)), is_in(viewer), is_in(other)) == (10, True, False)
    assert not lets_in(app, phone.code())
    assert recovery[0] not in viewer.get("/account/second-factor").html
    stored = str([db.session.execute(table.select()).all() for table in db.metadata.sorted_tables])
    assert not any(each in stored for each in (phone.secret, recovery[0], recovery[0].replace("-", "")))


def test_a_password_alone_opens_nothing(app, sim, phone):
    visitor = Visitor(app)
    page = visitor.get("/deliveries").press("Sign in", email=EMAIL, password=PASSWORD)
    assert not is_in(visitor)
    assert visitor.get("/account/second-factor").url.startswith("/login?")
    assert page.press("Verify", code=phone.code()).url == "/deliveries"

    page = Visitor(app).sign_in(EMAIL)
    sim.advance(15 * 60)
    assert "has expired" in page.press("Verify", code=phone.code()).refusal


def test_a_code_works_once_and_only_near_its_time(app, phone):
    assert [lets_in(app, phone.code(steps)) for steps in (2, -1, 0, 0, -1, 1)] == [
        *(False, True, True),
        *(False, False, True),
    ]
    assert [lets_in(app, phone.recovery_codes[0]) for _ in range(2)] == [True, False]


def test_codes_are_read_as_people_type_them(app, mirror, phone):
    code, (first, second, *_) = phone.code(), phone.recovery_codes

    assert lets_in(app, f" {code[:3]}\u00a0{code[3:]}\n")
    assert lets_in(app, first.upper().replace("-", " ").replace("0", "O").replace("1", "l"))
    assert lets_in(app, second.replace("-", "–"))
    assert not lets_in(app, "é\x00")
    assert sum("with a recovery code" in str(each.detail) for each in mirror.audit("user.sign_in")) == 2


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("kind", ["app", "recovery"])
def test_of_several_who_send_one_code_at_once_only_one_gets_in(app, phone, kind):
    code, device = phone.code() if kind == "app" else phone.recovery_codes[0], Device("127.0.0.1")
    pending = [sessions.sign_in(EMAIL, PASSWORD, device) for _ in range(4)]
    db.session.commit()

    results = at_once(app, *(lambda it=it: second_factor.finish_sign_in(it, code, device) for it in pending))

    assert sorted(type(each).__name__ for each in results) == ["UserError"] * 3 + ["str"]


def test_guessing_is_throttled_across_addresses_and_sign_ins(app, sim, mirror, phone):
    def attempt(number, code):
        visitor = Visitor(app)
        visitor.client.environ_base["REMOTE_ADDR"] = f"192.0.2.{number}"
        return visitor.sign_in(EMAIL).press("Verify", code=code).refusal

    assert all("is wrong" in attempt(number, "guess") for number in range(5))
    assert "Too many wrong codes" in attempt(9, phone.code())
    assert [each.outcome for each in mirror.audit("user.sign_in")].count("failed") == 5
    sim.advance(15 * 60 + 1)
    assert attempt(9, phone.code()) is None


def test_a_reset_link_does_not_skip_it(app, hookwatch, phone):
    link = urlsplit(hookwatch("user", "reset", EMAIL).out.strip()).path

    page = Visitor(app).get(link).press("Save and sign in", **NEW)

    assert (page.url, is_in(page.visitor)) == (ASKED, False)
    assert is_in(page.press("Verify", code=phone.code()).visitor)


def test_once_required_everyone_sets_it_up_before_they_get_in(app, admin, viewer):
    Authenticator.set_up(admin)
    admin.get("/users").press("Require a second factor")
    assert (is_in(admin), is_in(viewer)) == (True, False)

    invited = Visitor(app).get(f"/welcome/{links.invite('new@example.com', Role.VIEWER, 'test')}")
    for page in (viewer.sign_in(EMAIL), invited.press("Save and sign in", **NEW)):
        assert not is_in(page.visitor)
        done = page.press("Turn on and sign in", code=Authenticator(page.texts(".handout code")[0]).code())
        assert "Save these recovery codes" in done.text

    viewer.get("/account/second-factor").press("Remove the second factor", current=PASSWORD)
    assert not is_in(viewer)
    admin.get("/users").press("Make it optional")
    assert viewer.sign_in(EMAIL).url == "/"


def test_its_owner_replaces_the_recovery_codes_or_removes_it_with_the_password(app, viewer, phone):
    page = viewer.get("/account/second-factor")
    for button in ("Make new recovery codes", "Remove the second factor"):
        assert "password is wrong" in page.press(button, current="guess").refusal

    fresh = page.press("Make new recovery codes", current=PASSWORD).texts(".handout code")[0].split()
    assert "has changed" in page.press("Make new recovery codes", current=PASSWORD).refusal
    assert (lets_in(app, phone.recovery_codes[0]), lets_in(app, fresh[0])) == (False, True)
    assert "You have 9 recovery codes" in viewer.get("/account/second-factor").text

    page.press("Remove the second factor", current=PASSWORD)
    assert Visitor(app).sign_in(EMAIL).url == "/"


def test_an_admin_or_the_command_line_resets_it(app, hookwatch, admin, viewer, phone):
    Authenticator.set_up(admin)
    admin.get("/users").press("Reset second factor", beside=EMAIL)
    assert not hookwatch("user", "reset-second-factor", "Admin@example.com").failed

    for visitor, email in ((viewer, EMAIL), (admin, "admin@example.com")):
        assert not is_in(visitor)
        assert visitor.sign_in(email).url == "/"
    assert "has no second factor" in hookwatch("user", "reset-second-factor", EMAIL).error


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize("options", [(), ("--no-carry-over",)])
def test_a_restore_revives_no_used_code(app, sim, hookwatch, go_back, start_app, settings, phone, options):
    hookwatch("backup", "backup.db")
    used = [phone.code(1), phone.recovery_codes[0]]
    assert all(lets_in(app, code) for code in used)

    assert not go_back(*options).failed
    again = start_app(settings)
    holds.release(holds.waiting(), "test")

    assert not any(lets_in(again, code) for code in used)
    assert lets_in(again, phone.recovery_codes[1]) == (not options)
    sim.advance(60)
    assert lets_in(again, phone.code())


@pytest.mark.engines("sqlite")
def test_it_survives_a_change_of_key_and_stays_on_after_a_lost_one(
    sim, hookwatch, stop, start_app, settings, phone
):
    stop()
    assert not hookwatch("key", "change").failed
    changed = start_app(settings)
    assert lets_in(changed, phone.code())

    stop()
    storage.close(changed)
    for key in settings.data_dir.glob("secret.key*"):
        key.unlink()
    assert not hookwatch("key", "reset", "--yes").failed
    reset = start_app(settings)

    assert queries.user_by_email(EMAIL).totp_secret is None
    assert "Use a recovery code" in Visitor(reset).sign_in(EMAIL).text
    assert (lets_in(reset, phone.code(1)), lets_in(reset, phone.recovery_codes[0])) == (False, True)
