"""Signs an event, posts it to a loopback address, and words the reply."""

import re
from dataclasses import dataclass

from dashboard.core import clock
from dashboard.core.address_guard import spell_host
from dashboard.core.addresses import BadAddress, is_loopback, web_address
from dashboard.core.errors import BadInput, UserError
from dashboard.core.text import one_line
from dashboard.entrypoints.api.event_shapes import RawEvent
from dashboard.operations.recovery.replayer.posting import Destination, resolve
from dashboard.providers.errors import Unanswered, Unreachable
from dashboard.providers.registry import PROVIDERS


class ReceiverDown(UserError):
    """No byte of the request was sent."""


@dataclass(frozen=True)
class ReceiverReply:
    status: int | None
    """None if the request was sent, and no answer came."""
    text: str = ""
    seconds: float = 0

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def doubts_signature(self) -> bool:
        return self.status in (401, 403)

    def describe(self, event: RawEvent) -> str:
        """The reply's lines are indented, so that they cannot pass for ours."""
        outcome = f"HTTP {self.status} in {self.seconds * 1000:.0f} ms"
        if self.status is None:
            outcome = "no answer, so your app may or may not have processed it"
        lines = filter(None, map(one_line, self.text.splitlines()))
        return "\n    ".join([one_line(f"{event.id}  {event.event_type or '-'}  {outcome}"), *lines])


class LocalReceiver:
    def __init__(self, url: str, secret: str) -> None:
        self._destination = _on_this_machine(url.strip())
        self.url = str(self._destination.url)
        self._secret = secret

    def send(self, event: RawEvent) -> ReceiverReply:
        if (provider := PROVIDERS.get(event.provider)) is None:
            raise UserError(f"This Hookwatch cannot sign for the provider {event.provider}. Upgrade it.")
        headers = provider.sign(
            event.body, self._secret, clock.now(), delivery_id=event.id, correlation_id=event.correlation_id
        )
        try:
            answer = self._destination.post(headers, event.body)
        except Unanswered:
            return ReceiverReply(None)
        except Unreachable as error:
            raise ReceiverDown(str(error)) from None
        return ReceiverReply(answer.status, answer.start.decode(errors="replace"), answer.seconds)


def _on_this_machine(text: str) -> Destination:
    """Decided from the text alone: no name server is asked."""
    try:
        url = web_address(text if re.match(r"\w+:/", text) else f"http://{text}")
    except BadAddress as mistake:
        raise BadInput(f"--to {mistake}.") from None
    host = spell_host(url.host or "")
    if not (is_loopback(str(url)) or host.endswith(".localhost")):
        raise BadInput(
            "--to must be on this machine, such as http://localhost:3000/hooks."
            " To replay to one of your endpoints, use `hookwatch replay-job`."
        )
    return Destination(url, resolve(host))
