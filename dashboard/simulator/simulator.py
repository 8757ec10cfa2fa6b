"""Assembles the providers, receivers and faults behind one loopback server."""

from typing import NamedTuple, Self

from dashboard.simulator.ari.api import AriApi
from dashboard.simulator.ari.service import Ari
from dashboard.simulator.clock import SimClock
from dashboard.simulator.control import ControlApi
from dashboard.simulator.faults import Faults
from dashboard.simulator.ishtaran.api import IshtaranApi
from dashboard.simulator.ishtaran.service import Ishtaran
from dashboard.simulator.provider_controls import ProviderControls
from dashboard.simulator.receivers import Receiver
from dashboard.simulator.server import Server
from dashboard.simulator.signing import DELIVERY_ID, SignedRequest
from dashboard.simulator.web import ApiError, Reply, Request
from dashboard.simulator.world import World

REPLIES = {200: b'{"received":true}'}


class Call(NamedTuple):
    method: str
    path: str
    query: str


class Simulator:
    """Serves inside a `with` block. `record=False` keeps no list of calls or of received requests."""

    def __init__(
        self,
        seed: int = 1,
        clock: SimClock | None = None,
        port: int = 0,
        auto: bool = True,
        record: bool = True,
    ) -> None:
        self.clock = clock or SimClock()
        self._server = Server(port, self._serve, self.clock)
        self.url = f"http://127.0.0.1:{self._server.port}"
        self.world = World(self.url, self.clock, seed, auto=auto, record=record)
        self.calls: list[Call] = []
        self.faults = Faults(seed, self._server.stopping)
        self.ishtaran = Ishtaran(self.world)
        self.ari = Ari(self.world)
        self._ishtaran_api = IshtaranApi(self.ishtaran).router()
        self._ari_api = AriApi(self.ari).router()
        provider_controls = ProviderControls(self.ishtaran, self.faults).routes()
        self.control_api = ControlApi(self.ishtaran, self.ari).router(provider_controls)

    def __enter__(self) -> Self:
        self._server.start()
        self.world.dispatcher.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.world.dispatcher.stop()
        self._server.stop()

    @property
    def auto(self) -> bool:
        """Whether attempts are made in the background, or only in settle() and advance()."""
        return self.world.dispatcher.auto

    @auto.setter
    def auto(self, value: bool) -> None:
        self.world.dispatcher.auto = value

    def settle(self) -> None:
        """Make every attempt that is due, and wait for those under way."""
        self.world.dispatcher.settle()

    def advance(self, seconds: float) -> None:
        """Move the clock, making each attempt at its own due time on the way."""
        self.world.dispatcher.advance(seconds)

    def add_receiver(self, name: str = "shop", wire: bool = True) -> Receiver:
        """With `wire=False`, signed requests are handed over in-process."""
        return self.world.add_receiver(name, wire)

    def _serve(self, request: Request) -> Reply | None:
        if receiver := self.world.receiver_at(request.headers.get("Host", ""), request.path):
            return self._receive(receiver, request)
        if request.path.startswith("/_control/"):
            return self.control_api(request)
        if self.world.record:
            self.calls.append(Call(request.method, request.path, request.query))
        api = self._ari_api if request.path.startswith("/api/") else self._ishtaran_api
        return self.faults.serve(request, api)

    def _receive(self, receiver: Receiver, request: Request) -> Reply | None:
        message = SignedRequest(request.headers, request.body)
        status = receiver.answer(message, request.args.get("eventType") or self._type_of(message))
        return Reply(status, REPLIES.get(status, b"")) if status else None

    def _type_of(self, message: SignedRequest) -> str:
        """As an app finds it: in ARi's envelope, or by looking Ishtaran's delivery up."""
        try:
            return self.ishtaran.delivery(message.headers.get(DELIVERY_ID, "")).event_type or ""
        except ApiError:
            return message.envelope("event_type")
