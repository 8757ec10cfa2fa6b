"""The routes behind the demo's panel, which break and fix receivers and hurry time along."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dashboard.simulator.ari.service import Ari, Webhook
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS
from dashboard.simulator.ishtaran.deliveries import Endpoint
from dashboard.simulator.ishtaran.service import Ishtaran
from dashboard.simulator.receivers import NETWORK_FAILURES, FailureMode, Receiver
from dashboard.simulator.web import ApiError, Reply, Request, Router, View, json_reply

MOST_HANDLED = 500


class StandIn(NamedTuple):
    provider: str
    endpoint: Endpoint | Webhook
    receiver: Receiver

    def describe(self) -> dict[str, object]:
        return {
            "provider": self.provider,
            "endpointId": self.endpoint.id,
            "url": self.endpoint.url,
            "active": self.endpoint.active,
            "failing": self.receiver.failing,
            "only": self.receiver.only,
            # A receiver with no secret checks no signature, so no rotation can leave it behind.
            "hasCurrentSecret": self.receiver.secret in (None, self.endpoint.secret),
            "secret": self.receiver.secret,
            "processed": len(self.receiver.processed),
            "duplicates": len(self.receiver.duplicates),
            "processedTwice": sum(each.repeat for each in self.receiver.processed),
        }


class ControlApi:
    def __init__(self, ishtaran: Ishtaran, ari: Ari) -> None:
        self._ishtaran = ishtaran
        self._ari = ari
        self._spare_receiver: Receiver | None = None

    def router(self, more: Mapping[str, View]) -> Router:
        routes: dict[str, View] = {
            "GET /_control/receivers": self._list,
            "GET /_control/receivers/{id}": self._show,
            "GET /_control/spare": self._spare,
            "POST /_control/receivers/{id}": self._steer,
            "POST /_control/retry-now": self._retry_now,
            "POST /_control/exhaust/{id}": self._exhaust,
            "POST /_control/emit": self._emit,
            **more,
        }
        return Router(routes, lambda error: json_reply({"detail": error.detail}, error.status))

    def _stand_ins(self) -> Iterator[StandIn]:
        for endpoint in self._ishtaran.endpoints():
            if endpoint.receiver:
                yield StandIn("ishtaran", endpoint, endpoint.receiver)
        for webhook in self._ari.webhooks():
            if webhook.receiver:
                yield StandIn("ari", webhook, webhook.receiver)

    def _list(self, request: Request) -> Reply:
        return json_reply([stand_in.describe() for stand_in in self._stand_ins()])

    def _find(self, endpoint_id: str) -> StandIn:
        stand_in = next((each for each in self._stand_ins() if each.endpoint.id == endpoint_id), None)
        if stand_in is None:
            raise ApiError(404, detail="No simulated receiver answers for that endpoint.")
        return stand_in

    def _show(self, request: Request, endpoint_id: str) -> Reply:
        stand_in = self._find(endpoint_id)
        handled = [
            {"key": each.key, "eventType": each.event_type, "at": each.at, "outcome": each.outcome}
            for each in reversed(stand_in.receiver.handled[-MOST_HANDLED:])
        ]
        return json_reply(stand_in.describe() | {"handled": handled})

    def _spare(self, request: Request) -> Reply:
        """A receiver that no endpoint has yet. Like a new app, it refuses everything until it is given the secret."""
        world = self._ishtaran.world
        with world.lock:
            if self._spare_receiver in (None, *(each.receiver for each in self._stand_ins())):
                self._spare_receiver = world.add_receiver("spare")
                self._spare_receiver.secret = "not-deployed-yet"
            return json_reply({"url": self._spare_receiver and self._spare_receiver.url})

    def _steer(self, request: Request, endpoint_id: str) -> Reply:
        stand_in = self._find(endpoint_id)
        form = request.json()
        if "secret" in form and not (isinstance(form["secret"], str) and form["secret"]):
            raise ApiError(400, detail="The secret must be text.")
        if not isinstance(form.get("only"), str | None):
            raise ApiError(400, detail="only must be an event type, or a pattern such as settlement.*")
        if form.get("failing") is not None:
            stand_in.receiver.fail(_parse_mode(form["failing"]), only=form.get("only"))
        elif "failing" in form:
            stand_in.receiver.mend()
        stand_in.receiver.secret = form.get("secret", stand_in.receiver.secret)
        return json_reply(stand_in.describe())

    def _retry_now(self, request: Request) -> Reply:
        self._ishtaran.retry_now()
        self._ari.retry_now()
        return json_reply({})

    def _exhaust(self, request: Request, endpoint_id: str) -> Reply:
        # An attempt under way is not waiting, and would be left out.
        self._ishtaran.world.dispatcher.settle()
        if endpoint_id.startswith("wh_"):
            self._ari.exhaust(self._ari.webhook(endpoint_id))
        else:
            self._ishtaran.exhaust(self._ishtaran.endpoint(endpoint_id))
        return json_reply({})

    def _emit(self, request: Request) -> Reply:
        form = request.json()
        match form.get("provider"), form.get("eventType") or None:
            case "ishtaran", None:
                count = len(self._ishtaran.emit())
            case "ishtaran", str(event_type) if event_type in EVENT_FIELDS:
                count = len(self._ishtaran.emit(event_type))
            case "ari", None:
                count = len(self._ari.emit())
            case "ari", str(event_type) if event_type in self._ari.event_types:
                count = len(self._ari.emit(event_type))
            case _:
                raise ApiError(400, detail="Unknown provider or event type.")
        return json_reply({"deliveries": count})


def _parse_mode(value: object) -> FailureMode:
    text = str(value)
    if text in NETWORK_FAILURES:
        return text
    if text.isdecimal() and 300 <= int(text) <= 599:
        return int(text)
    raise ApiError(400, detail=f"Fail with a status from 300 to 599, or {', '.join(NETWORK_FAILURES)}.")
