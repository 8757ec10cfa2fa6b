"""Reads from a request which connection, filter and object it is about."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar, cast

from flask import Flask, g, request

from dashboard.core import remembering
from dashboard.core.errors import BadInput, NotFound
from dashboard.core.i18n import _
from dashboard.entrypoints.web import access
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.payments.searching import PayloadFilter

T = TypeVar("T")


def init_app(app: Flask) -> None:
    app.before_request(_start_reading)
    app.teardown_request(lambda _error: remembering.stop())


def _start_reading() -> None:
    """Nearly every row names an endpoint and a connection, which then cost no query of their own."""
    if request.method == "GET" and request.endpoint not in access.PUBLIC:
        remembering.start()
        if "role" in g:
            all_connections()
            g.endpoints = endpoints.list_endpoints(None)  # The session keeps only what something else holds.


def all_connections() -> list[Connection]:
    if "connections" not in g:
        g.connections = connections.everything()
    return cast(list[Connection], g.connections)


def connection() -> Connection | None:
    """The one that the URL names, if it names one."""
    if "connection" not in g:
        g.connection = connections.chosen(request.args.get("connection"))
    return cast(Connection | None, g.connection)


def connection_if_known() -> Connection | None:
    """For the navigation, which an error page about an unknown connection has too."""
    if "known_connection" not in g:
        g.known_connection = None
        with suppress(BadInput):
            g.known_connection = connection()
    return cast(Connection | None, g.known_connection)


def shown_connections() -> list[Connection]:
    chosen = connection()
    return [chosen] if chosen else [each for each in all_connections() if not each.archived]


def is_implied(subject: Connection) -> bool:
    """Whether it is the only connection shown. The status bar names it then, so no row needs to."""
    chosen = connection_if_known()
    return (
        subject is chosen
        if chosen
        else [each for each in all_connections() if not each.archived] == [subject]
    )


def forget() -> None:
    """Drop what was loaded for this request, once its database session has ended."""
    g.pop("connection", None)
    g.pop("known_connection", None)
    g.pop("connections", None)
    g.pop("endpoints", None)


def pairs(*besides: str) -> list[tuple[str, str]]:
    """The query's parameters, less those that are not filters."""
    return [
        (name, value) for name, value in request.args.items(multi=True) if name not in ("cursor", *besides)
    ]


def filters(known: Sequence[str], *besides: str) -> Filter:
    return filter_from(pairs(*besides), known)


def filters_in_form(known: Sequence[str], *besides: str) -> Filter:
    """For a page that includes `search/about_filters.html`, which shows a mistake beside what was typed."""
    return filter_from(pairs(*besides), known, in_form=True)


def filter_from(given: Iterable[tuple[str, str]], known: Sequence[str], *, in_form: bool = False) -> Filter:
    """It searches payloads if the caller may read them."""
    return (PayloadFilter if access.reads_payloads() else Filter)(given, known, in_form=in_form)


def overriding() -> int | None:
    """The call of unknown outcome that the form's sender has decided to make again."""
    text = request.form.get("overriding", "")
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


def endpoint(provider_id: str) -> Endpoint:
    found = endpoints.with_ids([provider_id], None)
    if not found:
        raise NotFound(_("No endpoint has that id. If it is new, it will be here after the next sync."))
    if names := _elsewhere([each.connection for each in found]):
        raise NotFound(_("That endpoint is on %(actual)s, and not on %(chosen)s.", **names))
    return _only(found, lambda each: each.connection)


def delivery(provider_id: str) -> Delivery:
    found = deliveries.with_id(provider_id, None)
    if not found:
        raise NotFound(_("No delivery has that id. If it is new, it will be here after the next sync."))
    if names := _elsewhere([each.endpoint.connection for each in found]):
        raise NotFound(_("That delivery is on %(actual)s, and not on %(chosen)s.", **names))
    return _only(found, lambda each: each.endpoint.connection)


def dead_letter(provider_id: str) -> Chain:
    if chain := dead_letters.containing(delivery(provider_id)):
        return chain
    raise NotFound(_("That delivery is not a dead letter."))


def nearest(found: list[T], connection_of: Callable[[T], Connection]) -> list[T]:
    """Those in the chosen connection, or else those in a live one, or else all."""
    chosen = [each for each in found if connection_of(each) == connection()]
    return chosen or [each for each in found if not connection_of(each).archived] or found


def _elsewhere(holders: list[Connection]) -> dict[str, str] | None:
    """The names of a connection that has an id and of the chosen one, if the chosen one lacks it."""
    chosen = connection()
    return {"actual": holders[0].name, "chosen": chosen.name} if chosen and chosen not in holders else None


def _only(found: list[T], connection_of: Callable[[T], Connection]) -> T:
    if (
        connection() or request.method == "GET"
    ):  # A form may have been drawn before its connection was archived.
        found = nearest(found, connection_of)
    if len(found) > 1:
        raise BadInput(_("More than one connection has that id. Choose the connection."))
    return found[0]
