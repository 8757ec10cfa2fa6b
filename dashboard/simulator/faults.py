"""Makes chosen API calls go wrong, in the ways that networks and gateways do."""

import math
import re
import threading
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from random import Random

from dashboard.simulator.web import ApiError, Reply, Request, Router, Trickle

GATEWAY_PAGE = b"<!DOCTYPE html><html><body><h1>Down for maintenance</h1></body></html>"
LONGEST_HOLD_SECONDS = 60


class Fault(StrEnum):
    # The call is not performed.
    RATE_LIMIT = auto()
    ERROR = auto()
    HTML = auto()
    GATEWAY = auto()
    DROPPED = auto()
    REDIRECT = auto()
    # The call is performed.
    ERROR_AFTER = auto()
    SLOW = auto()
    TRICKLE = auto()
    TRICKLE_HEADERS = auto()
    HELD = auto()
    CUT = auto()
    LOST = auto()


@dataclass
class FaultRule:
    kind: Fault
    path: re.Pattern[str]
    method: str | None
    times: int | None
    rate: float
    status: int | None
    seconds: float
    after_rows: int | None
    piece: int
    performed: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def covers(self, request: Request) -> bool:
        target = f"{request.path}?{request.query}" if request.query else request.path
        return self.times != 0 and self.method in (None, request.method) and bool(self.path.search(target))


class Faults:
    def __init__(self, seed: int, stopping: threading.Event) -> None:
        self._rng = Random(seed)
        self._stopping = stopping
        self._rules: list[FaultRule] = []
        self._lock = threading.Lock()

    def add(
        self,
        kind: Fault | str,
        path: str = "/redeliver",
        method: str | None = None,
        times: int | None = 1,
        rate: float = 1.0,
        status: int | None = None,
        seconds: float | None = None,
        after_rows: int | None = None,
        piece: int = 1,
    ) -> FaultRule:
        """Spoil the next `times` calls whose path?query holds the regex `path`. The oldest rule wins."""
        method = method and method.upper()
        rule = FaultRule(
            Fault(kind), re.compile(path), method, times, rate, status, seconds or 0, after_rows, piece
        )
        with self._lock:
            self._rules.append(rule)
        return rule

    def clear(self) -> None:
        with self._lock:
            self._rules.clear()

    def serve(self, request: Request, api: Router) -> Reply | None:
        rule = self._draw(request)
        return self._spoil(rule, request, api) if rule else api(request)

    def _draw(self, request: Request) -> FaultRule | None:
        with self._lock:
            for rule in self._rules:
                if rule.covers(request) and self._rng.random() < rule.rate:
                    if rule.times is not None:
                        rule.times -= 1
                    return rule
        return None

    def _spoil(self, rule: FaultRule, request: Request, api: Router) -> Reply | None:
        if rule.kind in (Fault.ERROR_AFTER, Fault.LOST):
            api(request)
        match rule.kind:
            case Fault.RATE_LIMIT:
                reply = api.explain(ApiError(429, "RATE_LIMITED", "Limite de requisições excedido."))
                return replace(reply, headers={"Retry-After": str(math.ceil(rule.seconds))})
            case Fault.ERROR | Fault.ERROR_AFTER:
                return api.explain(_error(rule.status or 503))
            case Fault.HTML:
                return Reply(rule.status or 200, GATEWAY_PAGE, {"Content-Type": "text/html"})
            case Fault.GATEWAY:
                wait = {"Retry-After": str(math.ceil(rule.seconds))} if rule.seconds else {}
                return Reply(rule.status or 502, GATEWAY_PAGE, {"Content-Type": "text/html"} | wait)
            case Fault.REDIRECT:
                return Reply(rule.status or 302, headers={"Location": f"/moved{request.path}"})
            case Fault.SLOW:
                self._stopping.wait(rule.seconds)
                return api(request)
            case Fault.TRICKLE | Fault.TRICKLE_HEADERS:
                trickle = Trickle(rule.piece, rule.seconds, headers_too=rule.kind is Fault.TRICKLE_HEADERS)
                return replace(api(request), trickle=trickle)
            case Fault.HELD:
                reply = api(request)
                rule.performed.set()
                rule.released.wait(LONGEST_HOLD_SECONDS)
                return reply
            case Fault.CUT:
                reply = api(request)
                # With no body to cut, the whole reply is what goes missing.
                return replace(reply, cut=True, cut_after_rows=rule.after_rows) if reply.body else None
            case Fault.LOST | Fault.DROPPED:
                return None


def _error(status: int) -> ApiError:
    codes = {400: "VALIDATION_ERROR", 404: "NOT_FOUND", 409: "CONFLICT", 429: "RATE_LIMITED"}
    return ApiError(status, codes.get(status, "INTERNAL_ERROR"), "Não foi possível processar a requisição.")
