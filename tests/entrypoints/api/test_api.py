import pytest

from dashboard.accounts.models import ApiToken
from dashboard.operations.recovery.models import Job
from tests.support.mirror import calls
from tests.support.visitor import Script

PROBLEM = "application/problem+json"


def test_lists_have_the_public_names_and_page_by_cursor(api, shop, dead):
    [endpoint] = api("GET", "/endpoints").json["items"]
    assert (
        endpoint.items()
        >= {"id": shop.id, "url": shop.url, "status": "active", "connection": "Ishtaran"}.items()
    )
    first = api("GET", "/deliveries?limit=3").json
    rest = api("GET", f"/deliveries?limit=3&cursor={first['next']}").json
    assert (len(first["items"]), len(rest["items"]), rest["next"]) == (3, 1, None)

    row = api("GET", f"/deliveries/{dead[2].id.upper()}").json
    assert (
        row.items()
        >= {"id": dead[2].id, "endpointId": shop.id, "status": "dead_letter", "attemptCount": 10}.items()
    )
    assert (row["redeliveredFromId"], row["lastError"], row["createdAt"][-1]) == (
        None,
        dead[2].last_error,
        "Z",
    )
    assert [step["mark"] for step in row["timeline"]] == ["not_observed", "failed"]
    [letter] = api("GET", "/dead-letters?eventType=refund.*").json["items"]
    assert (letter["id"], letter["state"], letter["eventType"]) == (dead[2].id, "open", "refund.executed")


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/deliveries?colour=red", 400),
        ("/deliveries?limit=0", 400),
        ("/endpoints?q=x", 400),
        ("/deliveries/nope", 404),
        ("/redeliveries/9", 404),
    ],
)
def test_errors_are_problem_details(api, path, status):
    reply = api("GET", path)

    assert (reply.status_code, reply.json["status"], reply.mimetype) == (
        status,
        status,
        PROBLEM,
    )


@pytest.mark.parametrize(
    "body",
    [
        *(
            {},
            [],
            {"ids": []},
            {"ids": [" "]},
            {"filter": {}},
            {"filter": {"eventType": ""}},
            {"filter": {"eventType": []}},
        ),
        *(
            {"filter": {"eventType": None}},
            {"filter": {"type": "x"}},
            {"filters": {"eventType": "x"}},
            {"connection": "Ishtaran"},
        ),
        {"filter": {"eventType": "\u200b", "state": "open"}},
        {"ids": ["a"], "filter": {"state": "open"}},
        {"filter": {"state": "open"}, "perSecond": 0},
    ],
)
def test_an_empty_or_unreadable_choice_starts_nothing(api, mirror, dead, body):
    assert api("POST", "/redeliveries", body).status_code == 400
    assert not mirror.all(Job)


def test_a_job_from_start_to_finish(api, mirror, sim, dead):
    reply = api("POST", "/redeliveries", {"filter": {"eventType": "deposit.confirmed"}, "perSecond": 500})
    path = f"/redeliveries/{reply.json['id']}"
    assert (reply.status_code, reply.json["total"], reply.json["sent"], reply.json["state"]) == (
        202,
        2,
        0,
        "running",
    )
    assert api("POST", f"{path}/pause").json["state"] == "paused"
    assert api("POST", f"{path}/resume").json["state"] == "running"
    mirror.run_jobs()

    job = api("GET", path).json
    assert (job["state"], job["sent"], job["fates"]["recovered"]) == ("done", 2, 2)
    assert api("POST", f"{path}/cancel").status_code == 409
    assert {each.actor for each in mirror.audit("delivery.redeliver")} == {"token operator script"}

    again = api("POST", "/redeliveries", {"ids": [dead[0].id, dead[2].id]}).json
    assert (again["total"], again["leftOut"]) == (
        1,
        [{"subject": dead[0].id, "reason": "It has been delivered."}],
    )
    assert api("POST", f"/redeliveries/{again['id']}/cancel").json["state"] == "cancelled"
    assert api("POST", "/redeliveries", {"ids": [dead[0].id]}).status_code == 409
    assert len(calls(sim, "/redeliver")) == 2


def test_the_document_covers_every_route(app):
    document = Script(app, "viewer").get("/api/v1/openapi.json").json
    routes = {rule.rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/")}

    assert len(document["paths"]) == len(routes - {"/api/v1/openapi.json"})


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(mirror, admin):
    [token] = admin.get("/tokens").press("Create token", name="nightly", role="viewer").texts(".handout code")

    def status():
        return admin.send(
            "GET", "/api/v1/endpoints", headers={"Authorization": f"bearer {token}"}
        ).status_code

    assert status() == 200
    assert token not in admin.get("/tokens").html + mirror.all(ApiToken)[0].fingerprint
    admin.get("/tokens").press("Revoke")
    assert status() == 401
