import json
from functools import cache

import pytest
from openapi_core import Config, OpenAPI
from openapi_core.contrib.werkzeug import WerkzeugOpenAPIRequest, WerkzeugOpenAPIResponse
from werkzeug import Request

from tests.support.visitor import Script

PROBLEM = "application/problem+json"


@cache
def checked(document):
    config = Config(extra_media_type_deserializers={PROBLEM: json.loads}, spec_validator_cls=None)
    return OpenAPI.from_dict(json.loads(document), config)


class Client:
    """Calls the API, and holds every reply to the OpenAPI document."""

    def __init__(self, app, role):
        self.script = Script(app, role)
        self.document = checked(self.script.get("/api/v1/openapi.json").text)

    def __call__(self, method, path, json=None, key=None):
        headers = {"Authorization": f"Bearer {self.script.token}"}
        if key is not None:
            headers["Idempotency-Key"] = key
        reply = self.script.visitor.send(method, f"/api/v1{path}", json=json, headers=headers)
        self.document.validate_response(
            WerkzeugOpenAPIRequest(Request.from_values(reply.request.path, method=method)),
            WerkzeugOpenAPIResponse(reply),
        )
        return reply

    def get(self, path):
        return self._succeeded(self("GET", path))

    def items(self, path):
        return self.get(path)["items"]

    def post(self, path, **body):
        return self._succeeded(self("POST", path, body or None))

    def refused(self, path, status, **body):
        """Why a POST was refused."""
        reply = self("POST", path, body or None)
        assert reply.status_code == status, reply.text
        return reply.json["detail"]

    def _succeeded(self, reply):
        assert reply.status_code < 300, reply.text
        return reply.json


@pytest.fixture
def api(app):
    return Client(app, "operator")


@pytest.fixture
def admin_api(app):
    return Client(app, "admin")


@pytest.fixture
def dead(mirror, ish, shop):
    made = [
        ish.add_delivery(shop, kind) for kind in ("deposit.confirmed", "deposit.confirmed", "refund.executed")
    ]
    ish.add_delivery(shop, None, status=2)
    mirror.sync()
    return made
