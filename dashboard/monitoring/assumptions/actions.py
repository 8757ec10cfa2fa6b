"""Checks one connection. Like any read it signs in and keeps to the request budget, but it stores no row."""

from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.monitoring.assumptions import lists, shapes, timing
from dashboard.monitoring.assumptions.reading import SurveyReader, explain
from dashboard.monitoring.assumptions.results import AssumptionResult
from dashboard.providers.errors import ProviderError
from dashboard.providers.profile import Capability

KNOWN_ROWS = 500
"""From each end of an endpoint's history, which is where a cap or pruning takes them."""


@dataclass(frozen=True)
class CheckReport:
    results: list[AssumptionResult] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What could not be read, and why."""
    unfinished_lists: int = 0


def check(connection: Connection, seconds: float) -> CheckReport:
    """Reads the provider for at most `seconds`, and tests each assumption that applies to it."""
    # Taken first, since whatever the mirror holds by now must be in every list that is read later.
    known = {endpoint.provider_id: endpoint.id for endpoint in endpoints.list_endpoints(connection)}
    try:
        with provider_for(connection) as provider:
            survey = SurveyReader(provider, partial(_known_ids, connection.id, known), seconds).read()
    except ProviderError as error:
        return CheckReport(problems=[explain(connection.profile, error)])
    survey.known_endpoints = set(known)
    has_history = connection.can(Capability.HISTORY)
    assumptions = [
        *([] if survey.beside_endpoints is None else [shapes.ONE_PAGE]),
        *(lists.ASSUMPTIONS + timing.ASSUMPTIONS if has_history else []),
        *([timing.DEACTIVATION] if has_history and connection.can(Capability.DEACTIVATE) else []),
        *shapes.ASSUMPTIONS,
    ]
    results = [assumption.evaluate(survey) for assumption in assumptions]
    return CheckReport(results, survey.problems, survey.unfinished_lists if has_history else 0)


def _known_ids(connection_id: int, known: dict[str, int], endpoint_id: str) -> list[str]:
    if endpoint_id not in known:
        return []
    ids = sa.select(Delivery.provider_id).filter_by(
        connection_id=connection_id, endpoint_id=known[endpoint_id]
    )
    oldest = db.session.scalars(ids.order_by(Delivery.created_at).limit(KNOWN_ROWS)).all()
    newest = db.session.scalars(ids.order_by(Delivery.created_at.desc()).limit(KNOWN_ROWS)).all()
    return [*oldest, *reversed(newest)]
