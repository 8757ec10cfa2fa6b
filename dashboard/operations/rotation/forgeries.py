"""After a leak, names the delivery ids in a receiver's log that the provider never issued."""

import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from enum import StrEnum, auto

import sqlalchemy as sa
from pydantic import BaseModel

from dashboard.core import clock
from dashboard.core.database import batches, db, lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.transactions import stop_reading, transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.deliveries import lookup
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays.models import Replay
from dashboard.mirror.sync.ageing import LEAST_AGE
from dashboard.operations.rotation import messages, receiver_logs, secrets
from dashboard.operations.rotation.models import Cutover, CutoverReason
from dashboard.operations.rotation.receiver_logs import Mention
from dashboard.providers.errors import ProviderError, Rejected
from dashboard.providers.profile import Capability

MAX_LOG_MB = 10
MOST_ASKED = 200
ASKING_SECONDS = 20
MOST_LISTED = 1000


class IdVerdict(StrEnum):
    """The values are stored."""

    NEVER_ISSUED = auto()
    MAYBE_AGED = auto()
    """The provider does not know it, but it may be older than all that the provider and the mirror keep."""
    NOT_ASKED = auto()
    """The mirror lacks it, and the provider gave no answer about it."""
    NOT_A_DELIVERY = auto()
    """Nothing shows that the log means a delivery by it."""


class LoggedIds(BaseModel):
    count: int
    first_lines: list[tuple[str, int]]
    """The first `MOST_LISTED` ids, each with the line where it first appears."""


class LogReview(BaseModel):
    actor: str
    at: datetime
    issued: int
    history_from: datetime | None
    others: dict[IdVerdict, LoggedIds]


def last_review(cutover: Cutover) -> LogReview | None:
    return LogReview.model_validate(cutover.log_review) if cutover.log_review else None


def review_log(cutover: Cutover, log: str, actor: str) -> LogReview:
    """Judge every id in the log, and keep the result with the checklist."""
    endpoint, connection = cutover.endpoint, cutover.connection
    if endpoint is None or cutover.reason is not CutoverReason.LEAKED:
        raise UserError(_("A log is checked only for a rotation that is marked as “Leaked”."))
    if not connection.can(Capability.HISTORY):
        raise UserError(_("The provider shows no deliveries, so Hookwatch cannot tell which ids it issued."))
    not_deliveries = {connection.account, *(each.provider_id for each in endpoints.list_endpoints(None))}
    found = receiver_logs.find_mentions(log, connection.profile.ids)
    mentions = [each for each in found if each.id not in not_deliveries]
    if not mentions:
        raise BadInput(_("No id was found. The log must be plain text, and hold whole delivery ids."))
    issued = _known({each.id for each in mentions})
    suspects = _first_of_each(receiver_logs.delivery_mentions(mentions, issued), without=issued)
    answers = _ask_provider(endpoint, suspects)
    issued |= {each for each, exists in answers.items() if exists}
    history_from = _history_from(endpoint)
    groups = defaultdict(list)
    for mention in (_first_of_each(mentions, without=issued) | suspects).values():
        if mention.id not in issued:
            groups[_verdict(mention, suspects, answers, history_from)].append((mention.id, mention.line))
    others = {
        verdict: LoggedIds(count=len(ids), first_lines=ids[:MOST_LISTED]) for verdict, ids in groups.items()
    }
    review = LogReview(
        actor=actor, at=clock.now(), issued=len(issued), history_from=history_from, others=others
    )
    with transaction():
        lock(Cutover, cutover.id)
        cutover.log_review = review.model_dump(mode="json")
        detail = messages.log_reviewed(len(issued), len(groups[IdVerdict.NEVER_ISSUED]))
        secrets.note(cutover, actor, "rotation.review_log", detail)
    return review


def _verdict(
    mention: Mention, suspects: Collection[str], answers: Collection[str], history_from: datetime | None
) -> IdVerdict:
    if mention.id not in suspects:
        return IdVerdict.NOT_A_DELIVERY
    if mention.id not in answers:
        return IdVerdict.NOT_ASKED
    if history_from and (mention.day or "") <= (history_from + LEAST_AGE).date().isoformat():
        return IdVerdict.MAYBE_AGED
    return IdVerdict.NEVER_ISSUED


def _first_of_each(mentions: list[Mention], without: Collection[str]) -> dict[str, Mention]:
    first: dict[str, Mention] = {}
    for mention in mentions:
        if mention.id not in without:
            first.setdefault(mention.id, mention)
    return first


def _known(ids: set[str]) -> set[str]:
    """Those that were ever mirrored, at any endpoint of any connection, or that Hookwatch sent in a replay."""
    known = set(lookup.by_whole_id(ids, connections.everything()))
    for batch in batches(ids - known):
        known.update(db.session.scalars(sa.select(Replay.sent_as).where(Replay.sent_as.in_(batch))))
    return known


def _ask_provider(endpoint: Endpoint, ids: Collection[str]) -> dict[str, bool]:
    """Whether each delivery exists, since the mirror may be behind. An id that got no clear answer is left out."""
    connection, deadline = endpoint.connection, time.monotonic() + ASKING_SECONDS
    answers = {each: False for each in ids if not connection.profile.ids.is_whole(each)}
    to_ask = [] if connection.refusal else [each for each in ids if each not in answers][:MOST_ASKED]
    stop_reading()
    with suppress(ProviderError), provider_for(connection) as provider:
        for delivery_id in to_ask:
            try:
                provider.get_delivery(delivery_id)
                answers[delivery_id] = True
            except Rejected as refusal:
                if refusal.status == 404:
                    answers[delivery_id] = False
            if time.monotonic() > deadline:
                break
    return answers


def _history_from(endpoint: Endpoint) -> datetime | None:
    """Before this, the provider may have dropped rows that were never mirrored. None if it cannot have."""
    oldest = db.session.scalar(
        sa.select(Delivery.created_at)
        .filter_by(connection_id=endpoint.connection_id, endpoint_id=endpoint.id)
        .order_by(Delivery.created_at)
        .limit(1)
    )
    start = min(oldest or endpoint.first_seen_at, endpoint.first_seen_at)
    return start if start - endpoint.created_at >= LEAST_AGE else None
