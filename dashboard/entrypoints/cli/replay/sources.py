"""Where the events come from: a running Hookwatch, or the database on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar
from urllib.parse import quote

import requests
from pydantic import BaseModel, ValidationError

from dashboard import settings
from dashboard.audit.models import COMMAND_LINE
from dashboard.core import db_errors
from dashboard.core.addresses import is_loopback
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.transactions import stop_reading
from dashboard.entrypoints.api.event_shapes import FeedPage, FeedQuery, RawEvent
from dashboard.entrypoints.api.problems import Problem
from dashboard.entrypoints.cli.context import enter_app
from dashboard.maintenance import storage
from dashboard.mirror.events import disclosures

T = TypeVar("T", bound=BaseModel)

TIMEOUT_SECONDS = 30
ADVICE = (
    "Set HOOKWATCH_URL to the address of a running Hookwatch, and HOOKWATCH_TOKEN to an operator’s API token."
)


class SourceDown(UserError):
    """Asking again later may work."""


class EventSource(Protocol):
    name: str

    def event(self, id: str, connection: str | None) -> RawEvent: ...

    def feed(self, query: FeedQuery) -> FeedPage: ...


def open_source(client: settings.ClientSettings) -> EventSource:
    """It never creates a database."""
    if client.url and client.token:
        return RemoteSource(client.url, client.token.get_secret_value())
    if client.url or client.token:
        raise BadInput(f"{'HOOKWATCH_TOKEN' if client.url else 'HOOKWATCH_URL'} is missing. {ADVICE}")
    own = settings.load_without_connections()
    if not (own.database_url or storage.has_database(own.data_dir)):
        raise BadInput(f"There is no Hookwatch database here. {ADVICE}")
    enter_app(own)
    return LocalSource("the PostgreSQL database" if own.database_url else str(own.data_dir))


class LocalSource:
    def __init__(self, name: str) -> None:
        self.name = name

    def event(self, id: str, connection: str | None) -> RawEvent:
        with self._reading():
            event = RawEvent.find(id, connection)
            disclosures.record_read(COMMAND_LINE, "replay", f"replay {event.id}")
            return event

    def feed(self, query: FeedQuery) -> FeedPage:
        with self._reading():
            return FeedPage.find(query)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except db_errors.FAILURES as failure:
            raise SourceDown(db_errors.explain(failure)) from None
        finally:
            stop_reading()


class RemoteSource:
    def __init__(self, url: str, token: str) -> None:
        self.name = url
        self._session = requests.Session()
        self._session.trust_env = not is_loopback(url)
        self._session.auth = lambda request: request  # Or a .netrc entry would replace our Authorization.
        self._session.headers["Authorization"] = f"Bearer {token}"

    def event(self, id: str, connection: str | None) -> RawEvent:
        return self._get(f"events/{quote(id, safe='')}/raw", {"connection": connection or ""}, RawEvent)

    def feed(self, query: FeedQuery) -> FeedPage:
        return self._get("event-feed", query.model_dump(mode="json", exclude_none=True), FeedPage)

    def _get(self, path: str, parameters: dict[str, str], shape: type[T]) -> T:
        try:
            reply = self._session.get(
                f"{self.name}/api/v1/{path}",
                params=parameters,
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError:
            raise UserError(
                f"No secure connection to {self.name} could be made. Check its certificate."
            ) from None
        except requests.RequestException:
            raise SourceDown(f"Hookwatch does not answer at {self.name}.") from None
        try:
            if reply.status_code == requests.codes.ok:
                return shape.model_validate_json(reply.content)
            raise self._refusal(reply)
        except ValidationError:
            raise SourceDown(
                f"The answer from {self.name} ({reply.status_code}) is not Hookwatch’s. Check HOOKWATCH_URL."
            ) from None

    def _refusal(self, reply: requests.Response) -> UserError:
        status = reply.status_code
        if status >= 500 or status == requests.codes.too_many_requests:
            return SourceDown(f"Hookwatch answers {status} at {self.name}.")
        if 300 <= status < 400:
            return UserError(
                f"{self.name} redirects, and the token is not sent on. Set HOOKWATCH_URL to the final address."
            )
        detail = Problem.model_validate_json(reply.content).detail
        if status in (401, 403):
            return UserError(f"Hookwatch refused HOOKWATCH_TOKEN, which must be an operator’s. {detail}")
        return NotFound(detail) if status == requests.codes.not_found else UserError(detail)
