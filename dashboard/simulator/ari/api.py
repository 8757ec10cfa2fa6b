"""ARi's HTTP routes."""

from functools import partial
from typing import Any

from dashboard.simulator.ari.service import Ari, Webhook
from dashboard.simulator.formats import dotnet_time
from dashboard.simulator.sending import host_of, is_loopback, is_private
from dashboard.simulator.web import ApiError, Reply, Request, Router, View, array_reply, json_reply


class AriApi:
    def __init__(self, ari: Ari) -> None:
        self._ari = ari
        self._answered: dict[str, tuple[dict[str, Any], Reply]] = {}

    def router(self) -> Router:
        routes: dict[str, View] = {
            "GET /api/v1/webhooks": self._list,
            "POST /api/v1/webhooks": self._create_once,
            "POST /api/v1/webhooks/{id}/rotate-secret": self._rotate,
            "POST /api/v1/webhooks/{id}/reactivate": self._reactivate,
        }
        return Router({rule: partial(self._guard, view) for rule, view in routes.items()}, _explain)

    def _guard(self, view: View, request: Request, *parts: str) -> Reply:
        if request.headers.get("Ocp-Apim-Subscription-Key") != self._ari.subscription_key:
            raise ApiError(401, "UNAUTHORIZED", "Access denied due to a missing or invalid subscription key.")
        if not self._ari.can_manage:
            raise ApiError(403, "FORBIDDEN", "The subscription lacks the scope webhooks.manage.")
        with self._ari.world.lock:
            return view(request, *parts)

    def _list(self, request: Request) -> Reply:
        rows = [_describe(webhook) for webhook in self._ari.webhooks()]
        if self._ari.list_under:
            return json_reply({self._ari.list_under: rows, **self._ari.beside_list})
        return array_reply(rows)

    def _create_once(self, request: Request) -> Reply:
        form, key = request.json(), request.headers.get("Idempotency-Key")
        if not key:
            return self._create(form)
        if key not in self._answered:
            self._answered[key] = form, self._create(form)
        first_form, reply = self._answered[key]
        if form != first_form:
            raise ApiError(409, "IDEMPOTENCY_KEY_CONFLICT", "This key was used for a different request.")
        return reply

    def _create(self, form: dict[str, Any]) -> Reply:
        url, events = form.get("url"), form.get("events")
        if not isinstance(url, str) or not _is_acceptable(url):
            raise ApiError(400, "VALIDATION_ERROR", "The url must be a public HTTPS address.")
        if not isinstance(events, list) or not events:
            raise ApiError(400, "VALIDATION_ERROR", "At least one event type is required.")
        if unknown := [name for name in events if name not in self._ari.event_types]:
            raise ApiError(400, "GW-STC-001", f"Unknown event type: {unknown[0]}")
        webhook = self._ari.add_webhook(url, events)
        return json_reply(_describe(webhook) | {"signing_secret": webhook.secret}, 201)

    def _rotate(self, request: Request, webhook_id: str) -> Reply:
        webhook = self._ari.webhook(webhook_id)
        return json_reply(_describe(webhook) | {"signing_secret": self._ari.rotate(webhook)})

    def _reactivate(self, request: Request, webhook_id: str) -> Reply:
        webhook = self._ari.webhook(webhook_id)
        self._ari.reactivate(webhook)
        return json_reply(_describe(webhook))


def _is_acceptable(url: str) -> bool:
    return is_loopback(url) or (url.startswith("https://") and bool(host_of(url)) and not is_private(url))


def _describe(webhook: Webhook) -> dict[str, object]:
    return {
        "webhook_id": webhook.id,
        "url": webhook.url,
        "events": webhook.events,
        "status": webhook.status,
        "created_at": dotnet_time(webhook.created_at, "Z"),
        **webhook.overrides,
    }


def _explain(error: ApiError) -> Reply:
    return json_reply({"error_code": error.code, "detail": error.detail}, error.status)
