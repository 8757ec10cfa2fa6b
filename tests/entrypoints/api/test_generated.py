"""Schemathesis sends what the OpenAPI document allows, and what it forbids, and holds the answers to it.

Two things keep generated input from leading anywhere. `with_own_urls` replaces every URL in a body before the app
sees it, and `fence` lets the process look up no name, and reach nothing but the test's own servers.
"""

import io
import json
import socket
from contextlib import suppress
from contextvars import Context
from urllib.parse import urlsplit

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed
from hypothesis import settings as hypothesis_settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from werkzeug import Request, Response

from dashboard.core.database import db
from dashboard.monitoring.alerts import evaluation
from dashboard.monitoring.incidents import periodic_tasks
from tests.support.listeners import Listener

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
    checks.negative_data_rejection,
]
LAST = ("/deactivate", "/abandon", "/remove", "/archive", "/revoke")
"""These take away what the others act on."""


@pytest.fixture
def fence(monkeypatch):
    """Has `allowed`, for the test to fill, and `stopped`."""

    class Fence:
        def __init__(self):
            self.allowed, self.stopped = set(), []

    def guard(owner, name, address_of):
        real = getattr(owner, name)

        def guarded(*arguments, **options):
            if (address := tuple(address_of(*arguments)[:2])) not in fence.allowed:
                fence.stopped.append(address)
                raise OSError("That is not one of the test's servers.")
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, guarded)

    fence = Fence()
    guard(socket, "getaddrinfo", lambda *arguments: arguments)
    for name in ("connect", "connect_ex", "sendto"):
        guard(socket.socket, name, lambda *arguments: arguments[-1])
    return fence


def with_own_urls(app, urls):
    """The app, behind a filter. `urls` are by the first part of the path."""

    def filtered(environ, start_response):
        request = Request(environ)
        body = request.get_data()
        with suppress(ValueError, AttributeError):
            sent, own = json.loads(body), urls.get(request.path.split("/")[3], "")
            named = [name for name, value in sent.items() if "url" in name.lower() and isinstance(value, str)]
            body = json.dumps(sent | dict.fromkeys(named, own)).encode()
        environ = environ | {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        db.session.commit()
        return Context().run(Response.from_app, app, environ, buffered=True)(environ, start_response)

    return filtered


def test_the_fence_stops_all_but_the_allowed_servers(fence):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as client:
        with pytest.raises(OSError, match="not one of the test's"):
            client.connect(server.getsockname())
        fence.allowed.add(server.getsockname())
        client.connect(server.getsockname())

        assert fence.stopped == [server.getsockname()]


@pytest.fixture
def shop(sim, ish):
    receiver = sim.add_receiver("own")
    return ish.add_endpoint(receiver.url, receiver)


@pytest.fixture
def listener():
    with Listener() as listening:
        yield listening


@pytest.fixture
def ids(admin_api, api, sim, shop, dead, listener):
    """One of nearly everything, so that requests get past "not found". Any other's id is 1."""
    for task, _seconds in periodic_tasks.PERIODIC_TASKS:
        task()
    evaluation.evaluate()
    admin_api.post("/channels", url=listener.url)
    admin_api.post("/users", email="viewer@example.com", role="viewer")
    admin_api.post("/rotations", endpoint=shop.id)
    admin_api.post(f"/endpoints/{shop.id}/move")
    return {
        "endpoints": shop.id,
        "deliveries": dead[0].id,
        "dead-letters": dead[0].id,
        "redeliveries": admin_api.post("/redeliveries", ids=[dead[1].id])["id"],
        "dismissals": admin_api.post("/dismissals", ids=[dead[2].id], reason="Test data")["id"],
        "tokens": next(each["id"] for each in admin_api.items("/tokens") if each["role"] == "operator"),
        "alert-rules": "failing",
        "payments": dead[0].id,
        "events": dead[0].id,
        "reports": f"{sim.clock.now():%Y-%m}",
    }


@pytest.mark.scale
def test_the_api_keeps_to_its_document(app, admin_api, sim, shop, listener, ids, fence):
    urls = {"channels": listener.url, "heartbeat": f"http://{listener.host}", "connections": sim.url}
    urls |= dict.fromkeys(["endpoints", "endpoint-moves"], f"http://{listener.host}/hooks")
    fence.allowed |= {("127.0.0.1", urlsplit(url).port) for url in [*urls.values(), shop.url]}
    bearer = {"Authorization": f"Bearer {admin_api.script.token}", "Accept-Encoding": "identity"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", with_own_urls(app, urls), headers=bearer)
    schema.config.generation.update(with_security_parameters=False)
    operations = [each.ok() for each in schema.get_all_operations()]
    statuses, failures = [], []

    for operation in sorted(operations, key=lambda each: each.path.endswith(LAST)):
        real = ids.get(operation.path.split("/")[3], 1)
        for number, case in enumerate(generate(operation)):
            if case.path_parameters and (number % 2 or operation.path.endswith(LAST)):
                case.path_parameters = dict.fromkeys(case.path_parameters, real)
            response = case.call(headers=bearer)
            statuses.append(response.status_code)
            try:
                case.validate_response(response, checks=CHECKS)
            except schemathesis.errors.FailureGroup as found:
                failures.append(f"{operation.label}: {found.message}")

    assert not failures, "\n".join(failures)
    assert not fence.stopped
    assert 401 not in statuses
    assert sum(status < 300 for status in statuses) > len(operations)


def generate(operation):
    cases = []
    for mode, count in ((GenerationMode.POSITIVE, 4), (GenerationMode.NEGATIVE, 2)):
        if mode is GenerationMode.NEGATIVE and not (operation.body or operation.query):
            continue

        @seed(1)
        @hypothesis_settings(
            max_examples=count,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def collect(case):
            cases.append(case)

        collect()
    return cases
