"""Signs an event, posts it to a loopback address, and words the reply."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass

import requests
import urllib3

from dashboard.core import clock
from dashboard.core.addresses import BadAddress, is_loopback, web_address
from dashboard.core.errors import BadInput, UserError
from dashboard.core.text import clip, one_line
from dashboard.entrypoints.api.raw_events import RawEvent
from dashboard.providers.metering import Meter, MeteredAdapter
from dashboard.providers.registry import PROVIDERS

REPLY_SECONDS = 300
"""Long enough for a stop in a debugger."""
REPLY_LIMIT = 2000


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
        self.url = _loopback_address(url.strip())
        self._secret = secret

    def send(self, event: RawEvent) -> ReceiverReply:
        if (provider := PROVIDERS.get(event.provider)) is None:
            raise UserError(f"This Hookwatch cannot sign for the provider {event.provider}. Upgrade it.")
        headers = provider.sign(
            event.body, self._secret, clock.now(), delivery_id=event.id, correlation_id=event.correlation_id
        )
        meter, started_at = Meter(REPLY_SECONDS, lambda count: None), time.monotonic()
        try:
            with requests.Session() as session, meter.watching():
                session.trust_env = False
                session.mount(self.url, MeteredAdapter())
                request = session.prepare_request(
                    requests.Request("POST", self.url, headers, data=event.body)
                )
                # The adapter alone follows no redirect, and reads nothing that it is not asked for.
                with session.get_adapter(self.url).send(request, stream=True, timeout=REPLY_SECONDS) as reply:
                    return ReceiverReply(reply.status_code, _start_of(reply), time.monotonic() - started_at)
        except requests.RequestException as error:
            if not meter.connecting:
                return ReceiverReply(None)
            if isinstance(error, requests.exceptions.SSLError):
                raise UserError("No secure connection to your app could be made. Try http://.") from None
            raise ReceiverDown("Your app takes no connection at the address in --to.") from None


def _start_of(reply: requests.Response) -> str:
    with suppress(urllib3.exceptions.HTTPError):  # The status stands, even if the rest is cut off.
        return clip(
            reply.raw.read(4 * REPLY_LIMIT, decode_content=True).decode(errors="replace"), REPLY_LIMIT
        )
    return ""


def _loopback_address(text: str) -> str:
    try:
        url = str(web_address(text if re.match(r"\w+:/", text) else f"http://{text}"))
    except BadAddress as mistake:
        raise BadInput(f"--to {mistake}.") from None
    if not is_loopback(url):
        raise BadInput(
            "--to must be on this machine, such as http://localhost:3000/hooks."
            " To replay to an endpoint, use the dashboard."
        )
    return url
