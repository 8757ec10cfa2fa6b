"""What the simulated providers share: time, chance, one lock and the receivers."""

import threading
from random import Random
from urllib.parse import urlsplit

from dashboard.simulator.clock import SimClock
from dashboard.simulator.dispatcher import Dispatcher
from dashboard.simulator.receivers import Receiver
from dashboard.simulator.sending import AttemptResult, host_of, is_loopback, post
from dashboard.simulator.signing import SignedRequest


class World:
    def __init__(self, url: str, clock: SimClock, seed: int, *, auto: bool, record: bool) -> None:
        self.url = url
        self.clock = clock
        self.record = record
        self.rng = Random(seed)
        # Guards the providers' state. Never held during a network call.
        self.lock = threading.RLock()
        self.dispatcher = Dispatcher(clock, auto)
        self.receivers: dict[str, Receiver] = {}
        self.hosts: dict[str, Receiver] = {}
        """The receivers that also answer under a name of their own."""

    def add_receiver(self, name: str, wire: bool = True) -> Receiver:
        with self.lock:
            key = str(len(self.receivers) + 1)
            self.receivers[key] = Receiver(
                name, f"{self.url}/_receivers/{key}", self.clock, wire=wire, record=self.record
            )
            return self.receivers[key]

    def add_host(self, name: str) -> tuple[Receiver, str]:
        """A receiver that answers on every path of an address like `http://shop.localhost:1234`, and that address."""
        host = f"{name}.localhost:{urlsplit(self.url).port}"
        self.hosts[host] = self.add_receiver(name)
        return self.hosts[host], f"http://{host}"

    def receiver_at(self, host: str, path: str) -> Receiver | None:
        return self.hosts.get(host) or self.receivers.get(path.removeprefix("/_receivers/"))

    def route(self, url: str, receiver: Receiver | None, secret: str) -> Receiver | None:
        """Who answers for a new endpoint. None means that its own loopback URL does."""
        if receiver:
            receiver.secret = secret
            return receiver
        if is_loopback(url):
            return next((each for each in self.receivers.values() if each.url == url), None)
        return self.add_receiver(host_of(url) or "stand-in")


def send(
    url: str, receiver: Receiver | None, message: SignedRequest, event_type: str, timeout: float
) -> AttemptResult:
    return receiver.deliver(message, event_type, timeout) if receiver else post(url, message, timeout)
