"""Names and links what audit entries are about. The log stores only ids and keys."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from flask import url_for

from dashboard.audit.models import Entry
from dashboard.core.database import db
from dashboard.core.i18n import _
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.links import link, page_of
from dashboard.ledger.models import Kind, Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays.models import Replay
from dashboard.monitoring.alerts.rules import Rule
from dashboard.providers.pasted import id_formats

_RULES = {rule.value: rule for rule in Rule}


class Target(NamedTuple):
    name: str
    url: str | None = None
    id: str | None = None
    """A delivery's or an event's, since many have the same name."""
    connection: Connection | None = None
    """Whose id it is."""


class _Sent(NamedTuple):
    event_type: str
    endpoint: Endpoint


class Targets:
    """Those of some entries, looked up together."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.connections = {each.id: each for each in scope.all_connections()}
        endpoints = {each.id: each for each in db.session.scalars(sa.select(Endpoint))}
        self.endpoints = {(each.connection_id, each.provider_id): each for each in endpoints.values()}
        self.deliveries: dict[tuple[int, str], _Sent] = {}
        self.replays: dict[tuple[int | None, str], _Sent] = {}
        if ids := {each.target for each in entries if each.connection_id}:
            self._look_up(ids, endpoints)

    def of(self, entry: Entry) -> Target:
        if entry.alert_id:
            return Target(_("Alert %(id)s", id=entry.alert_id), url_for("alerts.show", id=entry.alert_id))
        if entry.job_id and entry.is_about_job:
            return Target(_("Job %(job)s", job=entry.job_id), link("audit.index", job=entry.job_id))
        if entry.action.startswith("alert_rule.") and (rule := _RULES.get(entry.target)):
            return Target(str(rule.spec.label))
        return self._at_provider(entry, entry.connection_id) if entry.connection_id else Target(entry.target)

    def _at_provider(self, entry: Entry, connection_id: int) -> Target:
        target, connection = entry.target, self.connections[connection_id]
        made = entry.detail.params.get("result") if entry.action == Kind.REGISTER else None
        if endpoint := self.endpoints.get((connection_id, made or target)):
            return Target(endpoint.label, page_of(endpoint))
        replayed = self.replays.get((entry.job_id, target))
        if not replayed and (delivery := self.deliveries.get((connection_id, target))):
            return Target(_name(delivery), link("deliveries.show", connection, id=target), target, connection)
        if replayed or _is_provider_id(target):
            found_by = url_for("search.go", q=target, connection=connection.name)
            return Target(_name(replayed) if replayed else "", found_by, target, connection)
        return Target(target)

    def _look_up(self, ids: Collection[str], endpoints: dict[int, Endpoint]) -> None:
        deliveries = sa.select(Delivery.provider_id, Delivery.event_type, Delivery.endpoint_id)
        for key, event_type, endpoint_id in db.session.execute(
            deliveries.where(Delivery.provider_id.in_(ids))
        ):
            endpoint = endpoints[endpoint_id]
            self.deliveries[endpoint.connection_id, key] = _Sent(event_type, endpoint)
        replays = sa.select(Operation.job_id, Replay.event_key, Replay.event_type, Replay.target_id)
        for job_id, key, event_type, endpoint_id in db.session.execute(
            replays.join_from(Replay, Operation).where(Replay.event_key.in_(ids))
        ):
            self.replays[job_id, key] = _Sent(event_type, endpoints[endpoint_id])


def _name(sent: _Sent) -> str:
    if not sent.event_type:
        return _("An event for %(endpoint)s", endpoint=sent.endpoint.label)
    return _("%(event_type)s for %(endpoint)s", event_type=sent.event_type, endpoint=sent.endpoint.label)


def _is_provider_id(target: str) -> bool:
    """Whether a target is an id, and not a name. An endpoint's id need not have the shape of a delivery's."""
    return bool(re.fullmatch(r"[^. ]{31,}", target)) or any(ids.is_whole(target) for ids in id_formats())
