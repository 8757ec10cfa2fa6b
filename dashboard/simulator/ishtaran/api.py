"""Ishtaran's HTTP routes."""

from functools import partial

from dashboard.simulator.ishtaran import assets
from dashboard.simulator.ishtaran.deliveries import Endpoint, Status
from dashboard.simulator.ishtaran.member import Tokens
from dashboard.simulator.ishtaran.resources import RESOURCES, camel_case
from dashboard.simulator.ishtaran.service import Ishtaran
from dashboard.simulator.sending import host_of, is_private
from dashboard.simulator.web import ApiError, Reply, Request, Router, Rows, View, array_reply, json_reply

# As .NET's Enum.Parse reads them: "DeadLetter" in any case or "4", but not "DEAD_LETTER".
STATUS_FILTERS = {key: status for status in Status for key in (status.name.replace("_", ""), str(status))}


class IshtaranApi:
    def __init__(self, ishtaran: Ishtaran) -> None:
        self._ishtaran = ishtaran

    def router(self) -> Router:
        guarded: dict[str, View] = {
            "GET /v1/webhook-deliveries/{id}": self._get_delivery,
            "POST /v1/webhook-deliveries/{id}/redeliver": self._redeliver,
            "GET /v1/webhook-endpoints/{id}/deliveries": self._list_deliveries,
            "GET /v1/webhook-endpoints/{id}": self._get_endpoint,
            "POST /v1/webhook-endpoints/{id}/rotate-secret": self._rotate,
            "POST /v1/webhook-endpoints/{id}/deactivate": self._deactivate,
            "GET /v1/organizations/{id}/webhook-endpoints": self._list_endpoints,
            "POST /v1/organizations/{id}/webhook-endpoints": self._create_endpoint,
            "GET /v1/organizations/{id}": self._get_organization,
            **{f"GET /v1/{kind}/{{id}}": partial(self._get_resource, kind) for kind in RESOURCES},
            **{f"GET /v1/{kind}": partial(_list_assets, kind) for kind in assets.LISTS},
            **{f"GET /v1/{kind}/{{id}}": partial(_get_asset, kind) for kind in assets.LISTS},
        }
        routes: dict[str, View] = {rule: partial(self._guard, view) for rule, view in guarded.items()}
        routes |= {"POST /v1/auth/login": self._login, "POST /v1/auth/refresh": self._refresh}
        return Router(routes, _explain)

    def _guard(self, view: View, request: Request, *ids: str) -> Reply:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not self._ishtaran.honours(token):
            raise ApiError(401)
        if "/webhook-" in request.path and not self._ishtaran.can_manage:
            raise ApiError(403)
        return view(request, *ids)

    def _login(self, request: Request) -> Reply:
        form = request.json()
        tokens = self._ishtaran.sign_in(str(form.get("email")), str(form.get("password")))
        return self._token_reply(tokens, "INVALID_CREDENTIALS")

    def _refresh(self, request: Request) -> Reply:
        tokens = self._ishtaran.refresh(str(request.json().get("refreshToken")))
        return self._token_reply(tokens, "INVALID_REFRESH_TOKEN")

    def _token_reply(self, tokens: Tokens | None, error_code: str) -> Reply:
        if tokens is None and not self._ishtaran.refuse_with_200:
            raise ApiError(401)
        fields = zip(("accessToken", "refreshToken", "expiresAt"), tokens or (None,) * 3, strict=True)
        return json_reply(
            {"success": bool(tokens), **dict(fields), "errorCode": None if tokens else error_code}
        )

    def _check_organization(self, organization_id: str) -> None:
        if organization_id.lower() != self._ishtaran.organization_id:
            raise ApiError(404, "NOT_FOUND", "Organization não encontrada.")

    def _get_organization(self, request: Request, organization_id: str) -> Reply:
        self._check_organization(organization_id)
        return json_reply(
            {
                "organizationId": self._ishtaran.organization_id,
                "name": "Example Marketplace",
                "status": "Active",
                "createdAt": self._ishtaran.created_at,
            }
        )

    def _list_endpoints(self, request: Request, organization_id: str) -> Reply:
        self._check_organization(organization_id)
        return array_reply([self._describe(endpoint) for endpoint in self._ishtaran.endpoints()])

    def _create_endpoint(self, request: Request, organization_id: str) -> Reply:
        self._check_organization(organization_id)
        url = request.json().get("url")
        if not isinstance(url, str) or not host_of(url):
            raise ApiError(400, "VALIDATION_ERROR", "'Url' deve ser uma URL absoluta http ou https.")
        if is_private(url):
            raise ApiError(400, "VALIDATION_ERROR", "'Url' não pode apontar para um endereço privado.")
        endpoint = self._ishtaran.add_endpoint(url)
        return json_reply({"webhookEndpointId": endpoint.id, "secret": endpoint.secret}, 201)

    def _get_endpoint(self, request: Request, endpoint_id: str) -> Reply:
        return json_reply(self._describe(self._ishtaran.endpoint(endpoint_id)))

    def _describe(self, endpoint: Endpoint) -> dict[str, object]:
        return {
            "webhookEndpointId": endpoint.id,
            "organizationId": self._ishtaran.organization_id,
            "url": endpoint.url,
            "status": endpoint.status,
            "createdAt": endpoint.created_at,
        }

    def _rotate(self, request: Request, endpoint_id: str) -> Reply:
        endpoint = self._ishtaran.endpoint(endpoint_id)
        return json_reply({"webhookEndpointId": endpoint.id, "secret": self._ishtaran.rotate(endpoint)})

    def _deactivate(self, request: Request, endpoint_id: str) -> Reply:
        self._ishtaran.deactivate(self._ishtaran.endpoint(endpoint_id))
        return Reply(204)

    def _list_deliveries(self, request: Request, endpoint_id: str) -> Reply:
        endpoint = self._ishtaran.endpoint(endpoint_id)
        broken = self._ishtaran.broken_filters
        if any(broken.get(name) == "empty" for name in request.args):
            return array_reply([])
        filters = {name: value for name, value in request.args.items() if name not in broken}
        status, event_type = filters.get("status"), filters.get("eventType")
        rows = self._ishtaran.listed(endpoint, _parse_status(status) if status else None, event_type)
        return Reply(body=Rows(len(rows), endpoint.log.render(rows), self._ishtaran.gzip))

    def _get_delivery(self, request: Request, delivery_id: str) -> Reply:
        with self._ishtaran.world.lock:
            return Reply(body=self._ishtaran.delivery(delivery_id).to_json())

    def _redeliver(self, request: Request, delivery_id: str) -> Reply:
        return json_reply({"webhookDeliveryId": self._ishtaran.redeliver(delivery_id).id})

    def _get_resource(self, kind: str, request: Request, resource_id: str) -> Reply:
        id_name, describe = RESOURCES[kind]
        with self._ishtaran.world.lock:
            story = self._ishtaran.books.find(id_name, resource_id)
            if story is None:
                raise ApiError(404, "NOT_FOUND", "Recurso não encontrado.")
            return json_reply(describe(story) | {camel_case(id_name): resource_id.lower()})


def _list_assets(kind: str, request: Request) -> Reply:
    return array_reply(assets.LISTS[kind][1])


def _get_asset(kind: str, request: Request, row_id: str) -> Reply:
    id_name, rows = assets.LISTS[kind]
    for row in rows:
        if row[id_name] == row_id.lower():
            return json_reply(row)
    raise ApiError(404, "NOT_FOUND", "Recurso não encontrado.")


def _parse_status(name: str) -> Status:
    if name.upper() not in STATUS_FILTERS:
        raise ApiError(400, "VALIDATION_ERROR", f"Requested value '{name}' was not found.")
    return STATUS_FILTERS[name.upper()]


def _explain(error: ApiError) -> Reply:
    if error.status in (401, 403):
        return Reply(error.status)
    problem = {"status": error.status, "code": error.code, "detail": error.detail}
    return json_reply(problem, error.status)
