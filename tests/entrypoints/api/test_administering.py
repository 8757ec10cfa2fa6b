"""What an admin does on the pages, done by a script."""

from urllib.parse import urlsplit

from tests.support.listeners import TOKEN, Listener
from tests.support.visitor import Visitor


def test_a_rule_keeps_what_is_left_out(admin_api):
    admin_api.post("/alert-rules/failing", enabled=False, thresholds={"events": 7})
    rule = admin_api.post("/alert-rules/failing", severity="warning")

    assert (rule["enabled"], rule["severity"]) == (False, "warning")
    assert rule["thresholds"] == {"events": 7, "seconds": 60}
    assert "from 1 to 1,000" in admin_api.refused("/alert-rules/failing", 400, thresholds={"events": 0})
    assert "no such threshold" in admin_api.refused("/alert-rules/failing", 400, thresholds={"enabled": 1})
    admin_api.refused("/alert-rules/failing?connection=Ishtaran", 400, enabled=True)
    assert [each["id"] for each in admin_api.items("/alert-rules") if not each["enabled"]] == ["failing"]
    assert all(each["enabled"] for each in admin_api.post("/alert-rules/reset")["items"])


def test_a_connection_has_thresholds_and_a_target_of_its_own(admin_api):
    admin_api.post("/connections/1/thresholds", thresholds={"failing.events": 9, "failing.seconds": 0})
    own = admin_api.post("/connections/1/thresholds", thresholds={"failing.events": None})["thresholds"]
    assert {name: value for name, value in own.items() if value is not None} == {"failing.seconds": 0}

    admin_api.post("/connections/1/target", firstTime=99.9, lost=0, delay=120)
    target = admin_api.post("/connections/1/target", delay=None)
    assert (target["firstTime"], target["lost"], target["delay"]) == (99.9, 0, None)
    assert "two significant digits" in admin_api.refused("/connections/1/target", 400, delay=123)


def test_a_channel_is_managed_and_its_url_never_shown(admin_api, mirror, shop):
    mirror.sync()
    with Listener() as listener:
        added = admin_api.post("/channels", url=listener.url, name="On call", endpoints=[shop.id])
        path = f"/channels/{added['id']}"
        changed = admin_api.post(path, severity="critical")
        tested = admin_api.post(f"{path}/test")
        heartbeat = admin_api.post("/heartbeat", url=f"http://{listener.host}/{TOKEN}")

    assert (changed["name"], changed["endpoints"], changed["severity"]) == ("On call", [shop.id], "critical")
    assert (tested["state"], len(listener.notices), heartbeat["host"]) == ("working", 1, "127.0.0.1")
    assert TOKEN not in str([added, changed, tested, heartbeat, admin_api.get("/channels")])
    admin_api.refused(path, 400, endpoints=["none"])
    assert admin_api.get(path)["endpoints"] == [shop.id]
    assert admin_api.post(f"{path}/remove") == {"removed": "On call"}
    assert admin_api.post("/heartbeat/remove")["host"] is None


def test_a_connection_is_added_changed_and_archived(admin_api, sim):
    key = sim.ari.subscription_key
    wrong = admin_api(
        "POST", "/connections", {"provider": "ari", "baseUrl": sim.url, "password": "no"}, key="a"
    )
    added = admin_api(
        "POST", "/connections", {"provider": "ari", "baseUrl": sim.url, "password": key}, key="a"
    )
    changed = admin_api.post(path := added.location.removeprefix("/api/v1"), name="Treasury")

    assert (wrong.status_code >= 400, added.status_code) == (True, 201)
    assert (changed["name"], changed["baseUrl"]) == ("Treasury", sim.url)
    assert "Choose the connection" in admin_api.refused("/endpoints", 400, url="https://a.example.com")
    assert admin_api.post(path, watchOnly=True)["whyReadOnly"]
    assert key not in added.text + str(admin_api.get("/connections"))
    assert "from the settings" in admin_api.refused("/connections/1", 409, password="another")
    assert admin_api.post(f"{path}/archive")["archived"] is True


def test_the_demo_connects_to_nothing_else(app, admin_api, sim):
    app.config["SIMULATOR_URL"] = sim.url
    details = {"provider": "ari", "baseUrl": sim.url, "password": sim.ari.subscription_key}

    assert "only to its simulator" in admin_api.refused("/connections", 409, **details)


def test_a_user_is_invited_changed_and_removed(app, admin_api):
    user = admin_api.post("/users", email=" Support@Example.com", role="viewer")
    path, link = f"/users/{user['id']}", urlsplit(user["link"]).path

    assert Visitor(app).get(link).status == 200
    assert admin_api.post(f"{path}/role", role="support")["role"] == "support"
    assert admin_api.post(f"{path}/reset")["link"] != user["link"]
    assert Visitor(app).get(link).status == 404
    assert admin_api.post(f"{path}/disable")["disabledAt"]
    assert admin_api.post(f"{path}/enable")["disabledAt"] is None
    assert "link" not in admin_api.items("/users")[0]
    assert admin_api.post(f"{path}/remove") == {"removed": "support@example.com"}
    admin_api.post("/sign-in-policy", requiresSecondFactor=True)
    assert admin_api.get("/sign-in-policy") == {"requiresSecondFactor": True}


def test_the_last_admin_stays(admin_api, admin):
    assert "only admin" in admin_api.refused("/users/1/remove", 409)


def test_a_first_admin_who_has_not_joined_can_get_a_new_link_or_be_removed(admin_api):
    path = f"/users/{admin_api.post('/users', email='mistyped@example.com', role='admin')['id']}"

    assert admin_api.post(f"{path}/reset")["link"]
    assert admin_api.post(f"{path}/remove") == {"removed": "mistyped@example.com"}


def test_a_token_is_made_and_revoked(admin_api, app):
    made = admin_api.post("/tokens", name="deploy", role="viewer")

    def status():
        headers = {"Authorization": f"Bearer {made['token']}"}
        return Visitor(app).send("GET", "/api/v1/endpoints", headers=headers).status_code

    assert (status(), bool(made["expiresAt"])) == (200, True)
    assert admin_api.post("/tokens", name="lasting", role="viewer", days=None)["expiresAt"] is None
    assert made["token"] not in str(admin_api.get("/tokens"))
    admin_api.post(f"/tokens/{made['id']}/revoke")
    assert status() == 401


def test_a_short_list_is_paged_like_any_other(admin_api):
    first = admin_api.get("/alert-rules?limit=10")
    rest = admin_api.get(f"/alert-rules?limit=10&cursor={first['next']}")

    assert (first["items"] + rest["items"], rest["next"]) == (admin_api.items("/alert-rules"), None)
    assert admin_api("GET", "/alert-rules?cursor=x").status_code == 400


def test_every_call_refuses_an_unknown_filter(app, admin_api):
    paths = admin_api.script.get("/api/v1/openapi.json").json["paths"]
    for path, calls in paths.items():
        for method in calls:
            url = path.format(id="failing" if "alert-rules" in path else 1, month="2026-01")
            assert admin_api.script.send(method.upper(), f"{url}?conection=x").status_code == 400, path


def test_the_audit_log_is_filtered_and_paged(admin_api):
    for name in "ab":
        admin_api.post("/tokens", name=name, role="viewer")
    query = "/audit?action=token.create&actor=token admin script&limit=1"
    first = admin_api.get(query)
    second = admin_api.get(f"{query}&cursor={first['next']}")

    assert [each["target"] for each in first["items"] + second["items"]] == ["b", "a"]
    assert second["next"] is None


def test_a_number_too_large_for_a_row_is_not_found(admin_api):
    assert admin_api("POST", f"/channels/{10**20}", {"name": "On call"}).status_code == 404
