"""Loads what the checklist of an endpoint's move shows, or its record."""

from dataclasses import dataclass
from typing import Any

from flask import url_for

from dashboard.entrypoints.web.links import link
from dashboard.ledger.models import Kind
from dashboard.mirror.deliveries import arrivals
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.mirror.events import queries as captures
from dashboard.monitoring.health.situation import endpoint_healths
from dashboard.operations.endpoint_moves import overlap, queries
from dashboard.operations.endpoint_moves.models import EndpointMove, MoveStep
from dashboard.operations.endpoint_moves.progress import MoveProgress
from dashboard.operations.endpoints import switching
from dashboard.operations.recovery.models import Job
from dashboard.providers.profile import Capability
from dashboard.providers.values import UNFINISHED


@dataclass(frozen=True)
class Backlog:
    dead_letters: int
    cancelled: int
    unreconciled: list[Suspension]
    unread: bool
    shared: int
    """Those of either kind whose events the new endpoint may have got by itself."""
    arrived: int
    """Those that were closed because it had."""
    jobs: list[Job]


def context(progress: MoveProgress) -> dict[str, object]:
    move, old = progress.move, progress.old
    new = move.new if move.closed_at else progress.new
    healths = {each.endpoint: each for each in endpoint_healths([old, new] if new else [old])}
    capture = captures.current(old.connection)
    return {
        "move": move,
        "old": old,
        "new": new,
        "progress": progress,
        "draining": progress.draining,
        "overlapped": progress.overlapped,
        "old_health": healths[old],
        "new_health": healths[new] if new else None,
        "failed_try": move.registration and move.registration.failed_try,
        "capture_since": capture.started_at if capture else None,
        "destinations": queries.possible_destinations(move) if progress.step is MoveStep.REGISTER else [],
        "lost_deactivation": switching.unconfirmed_call(old, Kind.DEACTIVATE),
        "backlog": _backlog(progress, new) if new and old.out_of_use else None,
        "urls": _urls(move, new, progress) if new else {},
    }


def _backlog(progress: MoveProgress, new: Endpoint) -> Backlog:
    old = progress.old
    return Backlog(
        dead_letters=progress.dead_letters,
        cancelled=progress.cancelled,
        unreconciled=progress.unreconciled,
        unread=bool(progress.unread),
        shared=overlap.count_unresolved(old, new) if progress.has_history else 0,
        arrived=arrivals.count(old, new),
        jobs=queries.replays(old, new),
    )


def _urls(move: EndpointMove, new: Endpoint, progress: MoveProgress) -> dict[str, str]:
    """Without deliveries to go by, the events that both were sent are those captured while both were in use."""
    old, connection = move.old, move.old.connection
    earlier: dict[str, Any] = {"endpoint": old.provider_id, "to": overlap.start(new)}
    shared_types = sorted(set(old.event_types or ()) - set(progress.lacking_types))
    both_in_use: dict[str, Any] = {"from": max(old.created_at, new.created_at), "to": progress.out_of_use_at}
    return {
        "draining": link("deliveries.index", connection, status=sorted(UNFINISHED), **earlier),
        "earlier_dead_letters": link("dead_letters.index", connection, **earlier),
        "shared": url_for("endpoint_moves.shared_events", id=move.id)
        if connection.can(Capability.HISTORY)
        else link(
            "events.index", connection, connection=connection.name, eventType=shared_types, **both_in_use
        ),
    }
