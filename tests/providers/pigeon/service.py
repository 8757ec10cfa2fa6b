"""Pigeon's server, on loopback. It shares the simulator's clock, receivers, faults and list of calls."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from string import ascii_letters, digits

from dashboard.simulator import Call, Receiver
from dashboard.simulator.sending import is_private
from dashboard.simulator.server import Server
from dashboard.simulator.signing import SIGNATURE, SignedRequest, digest
from dashboard.simulator.web import ApiError, Router, array_reply, json_reply
from dashboard.simulator.world import send

WAITS = {1: timedelta(seconds=20), 2: timedelta(hours=5), 3: timedelta(hours=3)}
ERRORS = {"timeout": "410 blown off course", "dns": "411 no such loft"}


@dataclass
class Loft:
    id: str
    url: str
    created: datetime
    secret: str
    receiver: Receiver | None


@dataclass
class Flight:
    id: str
    loft: str
    topic: str
    created: datetime
    state: str = "queued"
    tries: int = 0
    tried: datetime | None = None
    due: datetime | None = None
    error: str | None = None
    copy_of: str | None = None


@dataclass
class PigeonService:
    sim: object
    password: str = "coo-coo"
    lofts: dict[str, Loft] = field(default_factory=dict)
    flights: dict[str, Flight] = field(default_factory=dict)

    def __enter__(self):
        routes = {
            "GET /webhooks": self._list_lofts,
            "POST /webhooks": self._register,
            "POST /webhooks/{id}/rotate-secret": self._rotate,
            "GET /webhooks/{id}/flights": self._list_flights,
            "GET /flights/{id}": lambda request, id: json_reply(_json(_find(self.flights, id))),
            "POST /flights/{id}/redeliver": self._redeliver,
        }
        self._router = Router(routes, lambda error: json_reply({"code": error.code}, error.status))
        self._server = Server(0, self._serve, self.sim.clock)
        self._server.start()
        self.url = f"http://127.0.0.1:{self._server.port}"
        return self

    def __exit__(self, *exception):
        self._server.stop()

    @property
    def settings(self):
        return {"PIGEON_URL": self.url, "PIGEON_TOKEN": self.password}

    def add_endpoint(self, url, receiver=None, id=None):
        id, secret = id or self._random("loft_"), self._random("secret_")
        self.lofts[id] = Loft(
            id, url, self.sim.clock.now(), secret, self.sim.world.route(url, receiver, secret)
        )
        return self.lofts[id]

    def endpoint(self, id):
        return _find(self.lofts, id)

    def add_delivery(self, loft, id=None, error="412 loft said 503"):
        """A dead letter."""
        flight, now = self._add_flight(loft, id), self.sim.clock.now()
        flight.created = now - sum(WAITS.values(), timedelta())
        flight.state, flight.tries, flight.tried, flight.error = "lost", len(WAITS) + 1, now, error
        return flight

    def emit(self):
        return [self._launch(self._add_flight(loft)) for loft in self.lofts.values()]

    def redelivered(self):
        return [flight.copy_of for flight in self.flights.values() if flight.copy_of]

    def _random(self, prefix):
        return prefix + "".join(self.sim.world.rng.choices(ascii_letters + digits, k=16))

    def _add_flight(self, loft, id=None):
        flight = Flight(id or self._random("msg_"), loft.id, "parcel.paid", self.sim.clock.now())
        self.flights[flight.id] = flight
        return flight

    def _launch(self, flight):
        self.sim.world.dispatcher.at(
            flight.due or flight.created, flight.loft, partial(self._attempt, flight)
        )
        return flight

    def _attempt(self, flight):
        loft, now = self.lofts[flight.loft], self.sim.clock.now()
        body, timestamp = json.dumps({"id": flight.id, "topic": flight.topic}).encode(), int(now.timestamp())
        request = SignedRequest({SIGNATURE: f"t={timestamp},v1={digest(loft.secret, timestamp, body)}"}, body)
        result = send(loft.url, loft.receiver, request, flight.topic, timeout=5)
        with self.sim.world.lock:
            flight.tries, flight.tried, flight.due = flight.tries + 1, now, None
            if result.accepted:
                flight.state = "landed"
                return
            flight.error = ERRORS.get(result.failure, f"412 loft said {result.status}")
            flight.state = "circling" if flight.tries in WAITS else "lost"
            if flight.state == "circling":
                flight.due = now + WAITS[flight.tries]
                self._launch(flight)

    def _serve(self, request):
        self.sim.calls.append(Call(request.method, request.path, request.query))
        if request.headers.get("Pigeon-Token") != self.password:
            return json_reply({"code": "WHO_ARE_YOU"}, 401)
        with self.sim.world.lock:
            return self.sim.faults.serve(request, self._router)

    def _list_lofts(self, request):
        return array_reply([_json(loft, "id", "url", "created") for loft in self.lofts.values()])

    def _register(self, request):
        if is_private(url := request.json()["url"]):
            raise ApiError(400, "TOO_FAR")
        return json_reply(_json(self.add_endpoint(url), "id", "secret"))

    def _rotate(self, request, id):
        self.endpoint(id).secret = self._random("secret_")
        return json_reply(_json(self.endpoint(id), "id", "secret"))

    def _list_flights(self, request, id):
        wanted = {"loft": self.endpoint(id).id, **request.args}
        return array_reply(
            [_json(each) for each in self.flights.values() if wanted.items() <= vars(each).items()]
        )

    def _redeliver(self, request, id):
        original = _find(self.flights, id)
        copy = self._add_flight(self.lofts[original.loft])
        copy.copy_of = original.id
        return json_reply({"id": self._launch(copy).id})


def _find(rows, id):
    if id not in rows:
        raise ApiError(404, "NOT_HERE")
    return rows[id]


def _json(row, *names):
    values = {name: getattr(row, name) for name in names or vars(row)}
    return {
        name: value.isoformat() if isinstance(value, datetime) else value for name, value in values.items()
    }
