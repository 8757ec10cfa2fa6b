"""Audits every reply for which something from a payload was decrypted, so that no route can forget to."""

from flask import Flask, Response, g, request

from dashboard.core.encrypted_columns import take_disclosure
from dashboard.entrypoints.web import access
from dashboard.mirror.events import disclosures
from dashboard.mirror.events.models import Event

OWN_IDS = ("/events/<id>", "/deliveries/<id>", "/dead-letters/<id>", "<key:id>")
"""The parts of a route that hold a provider's id or Hookwatch's. Any other may hold an id from a payload."""


def init_app(app: Flask) -> None:
    app.before_request(_start_afresh)
    app.after_request(_record_read)


def name_by(event: Event) -> None:
    """For a page whose own address must stay out of the log."""
    g.audited_event = event.provider_id


def record_export() -> None:
    take_disclosure()  # The export's entry covers it.
    disclosures.record_export(access.actor(), _target(), filtered=bool(request.args))


def _start_afresh() -> None:
    take_disclosure()
    g.pop("audited_event", None)


def _record_read(response: Response) -> Response:
    """If the entry cannot be written, the reply is not sent."""
    if take_disclosure() and response.status_code == 200 and "actor" in g and access.reads_payloads():
        subject = f"{request.path}?{request.args.get('q', '')}"
        disclosures.record_read(access.actor(), str(request.url_rule), _target(), subject)
    return response


def _target() -> str:
    route = str(request.url_rule)
    if "audited_event" in g:
        return f"{route} ({g.audited_event})"
    return request.path if any(part in route for part in OWN_IDS) else route
