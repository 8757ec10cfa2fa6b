"""Single sign-on, against a real provider."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey
from werkzeug.wrappers import Request, Response

from dashboard import settings as configuration
from dashboard.accounts import holds, links, policy, queries, second_factor
from dashboard.accounts.models import Role, User
from dashboard.core import clock
from dashboard.core.errors import BadInput
from dashboard.core.transactions import transaction
from tests.support.authenticator import Authenticator
from tests.support.browsing import serving
from tests.support.visitor import PASSWORD, Script, Visitor

ANA = "ana@example.com"
NEW = {"password": "another long password", "again": "another long password"}

pytestmark = pytest.mark.xdist_group("identity-provider")


@pytest.fixture
def connection_settings(connection_settings, identity_provider):
    return connection_settings | identity_provider.settings


@pytest.fixture
def sign_on(app, identity_provider):
    """Returns the last page. Its `visitor` is the browser."""

    def run(*groups, subject="ana", app=app, start="/login/sso", asked=None, **claims):
        described = {"email": ANA, "email_verified": True, "groups": groups} | claims
        identity_provider.describe(subject, **{name: it for name, it in described.items() if it is not None})
        visitor = Visitor(app)
        url = visitor.send("GET", start).location
        return visitor.get(identity_provider.authorize(url, subject, **asked or {}))

    return run


@pytest.fixture
def restart(start_app, settings):
    return lambda **changes: start_app(settings.model_copy(update=changes))


def is_in(page):
    return page.visitor.get("/account").url == "/account"


def test_the_highest_group_gives_the_role_at_each_sign_in(app, mirror, sign_on):
    link = Visitor(app).get("/deliveries?status=retrying").soup.find("a", string="Use single sign-on")

    assert sign_on("staff", "platform", "other", start=link["href"]).url == "/deliveries?status=retrying"
    assert [(each.email, each.role) for each in mirror.all(User)] == [(ANA, "admin")]

    assert sign_on("on-call", "staff", start="/login/sso?next=//elsewhere.example").url == "/"
    assert [each.role for each in mirror.all(User)] == ["operator"]
    sign_on("staff", "help")
    assert [each.role for each in mirror.all(User)] == ["support"]
    assert [each.actor for each in mirror.audit("user.change_role")] == ["single sign-on"] * 2


def test_the_verifier_matches_the_challenge_and_is_not_readable_in_the_cookie(
    app, identity_provider, monkeypatch
):
    """The provider ignores PKCE, so this looks at what it is sent."""
    sent, send = [], requests.Session.send
    monkeypatch.setattr(requests.Session, "send", lambda *a, **k: sent.append(a[1]) or send(*a, **k))
    visitor = Visitor(app)
    url = visitor.send("GET", "/login/sso").location
    cookie = app.session_interface.get_signing_serializer(app).loads(
        visitor.client.get_cookie("hookwatch").value
    )
    visitor.get(identity_provider.authorize(url, "anyone"))

    asked = dict(parse_qsl(urlsplit(url).query))
    [verifier] = [dict(parse_qsl(each.body))["code_verifier"] for each in sent if each.url.endswith("/token")]
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    assert (asked["code_challenge"], asked["code_challenge_method"]) == (challenge, "S256")
    assert verifier not in str(cookie) + url


def test_someone_with_no_group_is_refused(mirror, sign_on, restart):
    for page in (sign_on(), sign_on("Staff"), sign_on("platform", app=restart(oidc_roles=""))):
        assert (page.status, is_in(page)) == (403, False)
        assert "no group" in page.refusal
    assert mirror.all(User) == []
    assert [each.outcome for each in mirror.audit("user.sign_in")] == ["failed"] * 3


def test_losing_every_group_ends_the_sessions(sign_on):
    earlier = sign_on("platform")
    assert is_in(earlier)

    assert sign_on("other").status == 403
    assert not is_in(earlier)


def test_a_session_lasts_twelve_hours(sim, sign_on):
    page = sign_on("staff")
    sim.advance(12 * 3600 - 1)
    assert is_in(page)
    sim.advance(1)
    assert not is_in(page)


@pytest.mark.parametrize("issuer", [None, "https://other.example"])
def test_a_session_ends_when_its_issuer_leaves_the_settings(sign_on, restart, issuer):
    cookie = sign_on("platform").visitor.client.get_cookie("hookwatch").value
    same, changed = Visitor(restart()), Visitor(restart(oidc_issuer=issuer))
    for visitor in (same, changed):
        visitor.client.set_cookie("hookwatch", cookie)

    assert [is_in(each.get("/login")) for each in (same, changed)] == [True, False]


@pytest.mark.parametrize(("part", "reason"), [("state", "started in another browser"), ("nonce", "(nonce)")])
def test_a_wrong_state_or_nonce_is_refused(mirror, sign_on, part, reason):
    page = sign_on("platform", asked={part: "another"})

    assert reason in page.refusal
    assert (page.status, is_in(page), mirror.all(User)) == (400, False, [])


def test_an_answer_works_once_in_its_own_browser_for_a_while(app, sim, identity_provider):
    identity_provider.describe("ana", email=ANA, groups="staff")
    visitor, slow = Visitor(app), Visitor(app)
    first, _second_tab, late = (each.send("GET", "/login/sso").location for each in (visitor, visitor, slow))
    (copy := Visitor(app)).client.set_cookie("hookwatch", visitor.client.get_cookie("hookwatch").value)
    answer = identity_provider.authorize(first, "ana")

    assert "another browser" in Visitor(app).get(answer).refusal
    assert "another identity provider" in copy.get(f"{answer}&iss=https://other.example").refusal
    copy.client.set_cookie("hookwatch", visitor.client.get_cookie("hookwatch").value)
    assert is_in(visitor.get(answer))
    assert "invalid_grant" in copy.get(answer).refusal
    assert "already signed in" in visitor.get(answer).text
    sim.advance(15 * 60)
    assert "has expired" in slow.get(identity_provider.authorize(late, "ana")).refusal


def test_an_expired_id_token_is_refused(sim, sign_on):
    sim.advance(2 * 3600)
    page = sign_on("platform")

    assert "ID token is not valid (exp)" in page.refusal
    assert not is_in(page)


def test_a_refusal_at_the_provider_is_explained(app):
    visitor = Visitor(app)
    state = dict(parse_qsl(urlsplit(visitor.send("GET", "/login/sso").location).query))["state"]

    assert "(access_denied)" in visitor.get(f"/login/sso/callback?error=access_denied&state={state}").refusal


class FaultyProvider:
    """Gives the answers that a sound provider never would."""

    key = RSAKey.generate_key(2048)

    def __init__(self):
        self.url, self.signer, self.discovery, self.claims, self.user_info = None, self.key, {}, {}, {}

    def __call__(self, environ, start_response):
        request, now = Request(environ), int(clock.now().timestamp())
        claims = {"iss": self.url, "aud": "hookwatch", "sub": "ana", "iat": now, "exp": now + 60}
        claims |= {"nonce": request.form.get("code"), **self.claims}
        algorithm = "HS256" if isinstance(self.signer, OctKey) else "RS256"
        names = ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint")
        body = {
            "/jwks_uri": {"keys": [self.key.as_dict(private=False)]},
            "/userinfo_endpoint": {"sub": "ana", "email": ANA, "groups": ["staff"], **self.user_info},
            "/token_endpoint": {
                "access_token": "access",
                "token_type": "Bearer",
                "id_token": jwt.encode({"alg": algorithm}, claims, self.signer),
            },
        }.get(
            request.path,
            {"issuer": self.url, **{name: f"{self.url}/{name}" for name in names}} | self.discovery,
        )
        return Response(Response.json_module.dumps(body))(environ, start_response)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({}, None),
        ({"claims": {"iss": "https://other.example"}}, "(iss)"),
        ({"claims": {"aud": "another client"}}, "(aud)"),
        ({"claims": {"aud": "another client", "azp": "hookwatch"}}, "(aud)"),
        ({"claims": {"sub": ""}}, "(sub)"),
        ({"signer": RSAKey.generate_key(2048)}, "(bad_signature)"),
        ({"signer": OctKey.generate_key(256)}, "ID token is not valid"),
        ({"user_info": {"sub": "bo"}}, "another user"),
        ({"discovery": {"issuer": "https://other.example"}}, "calls itself https://other.example"),
        ({"discovery": {"authorization_endpoint": "http://other.example"}}, "not https"),
        ({"discovery": {"jwks_uri": None}}, "not answering properly"),
    ],
)
def test_only_a_sound_answer_from_the_issuer_is_believed(app, restart, fault, reason):
    with serving(provider := FaultyProvider()) as url:
        vars(provider).update(fault, url=url)
        visitor = Visitor(restart(oidc_issuer=url))
        if started := visitor.send("GET", "/login/sso").location:
            asked = dict(parse_qsl(urlsplit(started).query))
            page = visitor.get(f"/login/sso/callback?state={asked['state']}&code={asked['nonce']}")
        else:
            page = visitor.get("/login/sso")

    assert is_in(page) == (reason is None)
    assert reason is None or reason in page.refusal


@pytest.mark.parametrize(
    ("offered", "chosen", "scope"),
    [
        (["openid", "groups"], None, "openid email profile groups"),
        (["openid"], None, "openid email profile"),
        (["openid", "groups"], "openid email", "openid email"),
    ],
)
def test_groups_are_asked_for_where_the_provider_has_that_scope(app, restart, offered, chosen, scope):
    with serving(provider := FaultyProvider()) as url:
        provider.url, provider.discovery = url, {"scopes_supported": offered}
        started = Visitor(restart(oidc_issuer=url, oidc_scopes=chosen)).send("GET", "/login/sso").location

    assert dict(parse_qsl(urlsplit(started).query))["scope"] == scope


def test_a_redirect_from_the_provider_is_not_followed(app, restart):
    paths = []

    def moved(environ, start_response):
        paths.append(environ["PATH_INFO"])
        return Response(status=307, headers={"Location": "/elsewhere"})(environ, start_response)

    with serving(moved) as url:
        assert Visitor(restart(oidc_issuer=url)).get("/login/sso").status == 502
    assert paths == ["/.well-known/openid-configuration"]


def test_a_provider_that_is_down_stops_only_single_sign_on(viewer, restart):
    with serving(FaultyProvider()) as url:
        pass
    visitor = Visitor(restart(oidc_issuer=url))

    page = visitor.get("/login/sso")

    assert page.status == 502
    assert f"{url} is not answering" in page.refusal
    assert is_in(visitor.sign_in("viewer@example.com"))


def test_groups_may_be_in_another_claim(sign_on, restart):
    app = restart(oidc_groups_claim="realm_access.roles")

    assert not is_in(sign_on("staff", app=app))
    assert is_in(sign_on(app=app, realm_access={"roles": ["staff"]}))


def test_an_account_is_keyed_by_issuer_and_subject(mirror, sign_on):
    sign_on("staff")
    assert "another single sign-on account" in sign_on("staff", subject="twin").refusal
    assert "no email" in sign_on("staff", subject="nameless", email=None).refusal

    sign_on("staff", email="boss@example.com", email_verified=False)
    assert [each.email for each in mirror.all(User)] == [ANA]
    sign_on("staff", email="Ana.Lima@example.com")
    assert [each.email for each in mirror.all(User)] == ["ana.lima@example.com"]


@pytest.mark.parametrize("verified", [False, None, "false"])
def test_an_unverified_email_never_takes_over_a_local_account(app, admin, sign_on, verified):
    page = sign_on("platform", email="Admin@example.com", email_verified=verified)

    assert "has not verified" in page.refusal
    assert not is_in(page)
    assert is_in(Visitor(app).sign_in("admin@example.com"))


def test_a_verified_email_moves_the_account_and_ends_its_password(app, mirror, admin, viewer, sign_on):
    assert "only admin" in sign_on("staff", email="admin@example.com").refusal

    assert is_in(sign_on("on-call", email="viewer@example.com"))

    assert sorted(each.role for each in mirror.all(User)) == ["admin", "operator"]
    assert not is_in(viewer.sign_in("viewer@example.com"))
    user = queries.user_by_email("viewer@example.com")
    page = admin.get("/users")
    assert "Operator, from their groups" in page.text
    seen = page.soup.select_one(f"[action='/users/{user.id}/remove'] [name=seen]")["value"]
    for action in ("role", "reset"):
        assert "uses single sign-on" in admin.post(f"/users/{user.id}/{action}", role="admin", seen=seen).text


def test_a_verified_email_does_not_skip_the_second_factor(viewer, operator, sign_on):
    phone = Authenticator.set_up(viewer)
    second_factor.set_required(True, "test")
    assert "set up a second factor" in sign_on("staff", email="operator@example.com").refusal

    page = sign_on("platform", email="viewer@example.com").press("Verify", code="wrong")
    user = queries.user_by_email("viewer@example.com")
    assert (is_in(page), user.sso_subject, user.role) == (False, None, "viewer")

    assert is_in(page.press("Verify", code=phone.code(1)))
    user = queries.user_by_email("viewer@example.com")
    assert (user.sso_subject, user.role, user.password_hash) == ("ana", "admin", None)
    assert is_in(sign_on("platform", email="viewer@example.com"))


def test_a_move_that_waits_for_a_code_ends_with_the_second_factor(viewer, sign_on):
    Authenticator.set_up(viewer)
    waiting = sign_on("staff", email="viewer@example.com")

    viewer.get("/account/second-factor").press("Remove the second factor", current=PASSWORD)

    assert "has expired" in waiting.visitor.get(waiting.url).refusal


def test_a_move_that_waits_for_a_code_does_not_take_the_last_admin(admin, sign_on):
    phone = Authenticator.set_up(admin)
    sign_on("platform")
    waiting = sign_on("staff", subject="local", email="admin@example.com")
    admin.get("/users").press("Remove", beside=ANA)

    assert "only admin" in waiting.press("Verify", code=phone.code(1)).refusal
    assert queries.user_by_email("admin@example.com").role == "admin"


def test_a_disabled_removed_or_held_user_stays_out(admin, viewer, sign_on):
    first = sign_on("staff")
    admin.get("/users").press("Disable", beside=ANA)
    assert not is_in(first)
    assert "is disabled" in sign_on("staff").refusal
    admin.get("/users").press("Enable")
    assert is_in(sign_on("staff"))

    for email in (ANA, "viewer@example.com"):
        admin.get("/users").press("Remove", beside=email)
    assert "has removed" in sign_on("staff", email="renamed@example.com").refusal
    assert "has removed" in sign_on("staff", subject="local", email="viewer@example.com").refusal
    admin.get("/users").press("Allow again")
    assert is_in(sign_on("staff"))

    with transaction():
        holds.hold_everyone()
    assert sign_on("staff").refusal == holds.WAITING


@pytest.mark.engines("sqlite")
def test_a_restore_keeps_out_whoever_was_removed_since(hookwatch, go_back, restart, admin, sign_on):
    sign_on("staff")
    hookwatch("backup", "backup.db")
    admin.get("/users").press("Remove")
    second_factor.set_required(True, "test")

    go_back()

    assert "has removed" in sign_on("staff", app=restart()).refusal
    assert policy.requires_second_factor()


def test_with_passwords_off_only_the_command_line_gives_a_way_in(admin, hookwatch, restart, sign_on):
    invitation = links.invite("new@example.com", Role.ADMIN, "test")
    visitor = Visitor(off := restart(password_sign_in=False))
    visitor.client.set_cookie("hookwatch", admin.client.get_cookie("hookwatch").value)
    page = visitor.get("/account")
    assert page.buttons == ["Use single sign-on"]
    form = {
        "email": "admin@example.com",
        "password": PASSWORD,
        "csrf_token": admin.get("/account").csrf_token,
    }
    visitor.client.set_cookie("hookwatch", admin.client.get_cookie("hookwatch").value)
    assert "turned off" in visitor.request("POST", "/login", data=form).refusal
    assert "turned off" in visitor.get(f"/welcome/{invitation}").text
    assert Script(off, "viewer").get("/api/v1/endpoints").status_code == 200
    assert "Change your password" not in sign_on("platform", app=off).visitor.get("/account").text

    link = urlsplit(hookwatch("user", "reset", ANA).out.strip()).path
    rescued = Visitor(off).get(link).press("Save and sign in", **NEW)
    assert rescued.visitor.get("/users").url == "/users"

    sign_on("platform", app=off)
    assert queries.user_by_email(ANA).password_hash is None


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"OIDC_ISSUER": "http://id.example.com", "OIDC_CLIENT_ID": "a"}, "ISSUER must start with https"),
        ({"OIDC_ISSUER": "https://id.example.com"}, "CLIENT_ID is missing"),
        ({"OIDC_ROLES": "a=admin"}, "ISSUER is missing"),
        ({"PASSWORD_SIGN_IN": "false"}, "nobody could sign in"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, given, error):
    with pytest.raises(BadInput, match=error):
        configuration.load({f"HOOKWATCH_{name}": value for name, value in given.items()}, tmp_path / ".env")


@pytest.mark.parametrize("roles", ["staff", "staff=boss", "=admin"])
def test_wrong_roles_stop_the_start(restart, roles):
    with pytest.raises(BadInput, match="HOOKWATCH_OIDC_ROLES must be"):
        restart(oidc_roles=roles)
