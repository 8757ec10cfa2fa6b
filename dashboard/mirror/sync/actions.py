"""Runs a pass, and records how it went."""

import logging
import time
from datetime import timedelta

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH
from dashboard.core import clock, db_errors
from dashboard.core.database import changed_rows, db
from dashboard.core.errors import Refusal
from dashboard.core.leases import Lease, LeaseLost, try_lease, wait_for_lease
from dashboard.core.text import clip
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import accounts
from dashboard.mirror.endpoints import actions as endpoints
from dashboard.mirror.sync import downloads, queries, schedule
from dashboard.mirror.sync.models import Pass, PassKind, Track, Use
from dashboard.mirror.sync.reading import Haul, Reader
from dashboard.providers.protocol import Provider
from dashboard.providers.transport import Cost
from dashboard.providers.values import Unreadable

KEPT_PASSES = 20

log = logging.getLogger(__name__)


def run_if_due(track_id: int) -> None:
    with try_lease(f"sync:{track_id}") as lease:
        due = sa.select(Track).filter_by(id=track_id).where(schedule.is_due())
        if lease and (track := db.session.scalar(due)):
            _run(track, lease)


def run_now(connection: Connection, *kinds: PassKind) -> list[Pass]:
    """Run the connection's passes of these kinds, in this process. If its endpoints cannot be listed, stop."""
    passes = []
    for kind in kinds:
        schedule.lay_tracks()
        for track in queries.tracks(connection, kind):
            with wait_for_lease(f"sync:{track.id}") as lease:
                passes.append(_run(track, lease))
            if kind is PassKind.ENDPOINTS and passes[-1].error:
                return passes
    return passes


def sync_everything(connection: Connection) -> list[Pass]:
    return run_now(connection, PassKind.ENDPOINTS, PassKind.FULL)


def _run(track: Track, lease: Lease) -> Pass:
    started_at, stopwatch = clock.now(), time.monotonic()
    track.requested, track.running_since = False, started_at
    track.created_at = min(track.created_at, started_at)
    db.session.commit()
    haul, cost, error = Haul(), Cost(), None
    try:
        with provider_for(track.connection, lease) as provider:
            cost = provider.http.cost
            _read(track, provider, lease, haul)
    except LeaseLost:
        raise
    except Refusal as refusal:
        error = str(refusal)
    except db_errors.FAILURES as failure:
        log.error("%s", db_errors.explain(failure))
        error = db_errors.disk_trouble(failure) or "The database failed during the pass."
    except Exception as fault:  # It must show as a failed pass, and not only in the log.
        log.exception("The %s pass of track %s failed", track.kind, track.id)
        error = f"Hookwatch itself failed ({type(fault).__name__}). Its log has the details."
    db.session.rollback()
    lease.fence()
    done = Pass(
        track=track,
        started_at=started_at,
        seconds=time.monotonic() - stopwatch,
        requests=cost.requests,
        bytes=cost.bytes,
        rows=haul.rows,
        written=haul.written,
        unreadable=haul.unreadable,
        error=error,
    )
    _record(done, haul)
    _end_hold(track.connection)
    return done


def _read(track: Track, provider: Provider, lease: Lease, haul: Haul) -> None:
    if track.endpoint is None:
        _read_endpoints(track, provider, lease, haul)
    elif track.kind is PassKind.QUICK:
        Reader(provider, track.endpoint, lease, haul).unfinished()
    else:
        Reader(provider, track.endpoint, lease, haul).everything()


def _read_endpoints(track: Track, provider: Provider, lease: Lease, haul: Haul) -> None:
    before = endpoints.statuses(track.connection)
    listed = []
    for row in provider.list_endpoints():
        if isinstance(row, Unreadable):
            haul.skip(row)
        else:
            listed.append(row)
    lease.fence()
    accounts.require_same_account(track.connection, {row.id for row in listed})
    haul.rows = len(listed)
    haul.written = endpoints.store(
        track.connection, listed, before=before, first_import=not track.completed_at
    )


def _record(done: Pass, haul: Haul) -> None:
    track = done.track
    if track.endpoint and track.kind is PassKind.FULL and not done.error:
        track.endpoint.counted_until = done.started_at  # First: an endpoint is locked before its tracks.
    downloads.record(track.connection_id, _use(done), done.bytes)
    least_interval, interval = _intervals(done)
    db.session.add(done)
    if done.error and done.error != track.error:
        log.warning("%s, %s pass: %s", track.connection.name, track.kind, done.error)
    track.started_at, track.due_at = done.started_at, done.started_at + timedelta(seconds=interval)
    track.running_since, track.error = None, done.error
    if not done.error:
        track.completed_at, track.interval, track.least_interval = done.started_at, interval, least_interval
        track.unreadable, track.unreadable_example = haul.unreadable, haul.example and clip(haul.example, 600)
    db.session.flush()
    kept = sa.select(Pass.id).filter_by(track_id=track.id).order_by(Pass.id.desc()).limit(KEPT_PASSES)
    changed_rows(sa.delete(Pass).where(Pass.track_id == track.id, Pass.id.not_in(kept)))
    db.session.commit()


def _use(done: Pass) -> Use:
    track = done.track
    if track.kind is not PassKind.FULL:
        return Use.QUICK
    planned_at = track.completed_at and track.completed_at + timedelta(seconds=track.interval)
    return Use.EXTRA if planned_at and done.started_at < planned_at else Use.FULL


def _intervals(done: Pass) -> tuple[float, float]:
    """The seconds from this pass's start to the next one's: by the time that it took, and by its size too."""
    track, failed = done.track, bool(done.error)
    usual = schedule.usual_interval(track.kind)
    before = db.session.scalar(
        sa.select(Pass.seconds).filter_by(track_id=track.id).order_by(Pass.id.desc()).limit(1)
    )
    # One slow reply must not leave an endpoint unwatched for minutes.
    least = schedule.stretch(usual, min(done.seconds, before or 0), failed=failed)
    if track.kind is not PassKind.FULL:
        return least, least
    least = max(least, (clock.now() - done.started_at).total_seconds())
    affordable = downloads.affordable_interval(track, done.bytes, usual)
    return least, max(least, min(affordable, usual * schedule.FAILURE_FACTOR) if failed else affordable)


def _end_hold(connection: Connection) -> None:
    """After a restore, calls are allowed again once everything has been read in full."""
    if not connection.restored:
        return
    listed = queries.tracks(connection, PassKind.ENDPOINTS)[0].completed_at
    if listed and all(each.completed_at for each in _full_tracks(connection)):
        ended = sa.update(Connection).filter_by(id=connection.id, restored=True).values(restored=False)
        if changed_rows(ended):
            detail = "A full pass has finished since the restore."
            audit.record(
                HOOKWATCH, "connection.settle", connection.name, detail=detail, connection_id=connection.id
            )
    db.session.commit()


def _full_tracks(connection: Connection) -> list[Track]:
    """Laid first, since the list of endpoints may just have brought a new one."""
    schedule.lay_tracks()
    return queries.tracks(connection, PassKind.FULL)
