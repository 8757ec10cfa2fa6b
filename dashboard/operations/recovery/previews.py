"""Freezes a choice of dead letters as a preview. Nothing is sent or dismissed until the preview is started."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import starmap
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute

from dashboard.core import clock
from dashboard.core.database import batches, changed_rows, db, one_of, table, unindexed
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.i18n import _, listed, ngettext, number
from dashboard.core.messages import Message, verbatim
from dashboard.core.text import clip
from dashboard.core.transactions import batch_transaction, transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.descriptions import filter_message
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import Chain, ChainState, ReplayState
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility, messages, pasting, unconfirmed
from dashboard.operations.recovery.items import ROWS_A_STATEMENT
from dashboard.operations.recovery.models import (
    UNFINISHED,
    Choice,
    Item,
    Job,
    JobEndpoint,
    JobState,
    Omission,
    Purpose,
    Stage,
)

LIFETIME = timedelta(hours=24)
MOST = 1_000_000
FEW_WORDS = 5
NAMED_IN_AN_ERROR = 10


class NewOmission(NamedTuple):
    subject: Message
    reason: Message
    size: int = 1


def by_filter(filters: Filter, purpose: Purpose, actor: str) -> Job:
    """A filter of unconfirmed dead letters alone is a decision on them. Any other leaves them out."""
    conditions, deciding = dead_letters.conditions(filters), filters.only_unconfirmed
    if purpose is Purpose.REDELIVER:  # A lost event can only be replayed.
        conditions.append(Chain.suspension_id.is_(None))
    cell = (Chain.endpoint_id, Chain.state, _has_target(purpose, deciding), Chain.replay)
    keys = sa.func.aggregate_strings(
        sa.cast(Chain.id, sa.Text), ","
    )  # One scan gives the counts and the set.
    grouped = sa.select(*cell, sa.func.count().label("size"), keys).group_by(
        Chain.endpoint_id, Chain.state, "has_target", Chain.replay
    )
    groups = db.session.execute(grouped.where(*conditions)).all()
    if not groups:
        raise NotFound(_("No dead letter matches that filter."))
    require_within_limit(sum(row.size for row in groups))
    by_id = {endpoint.id: endpoint for endpoint in filters.endpoints}
    connection = _one_connection({by_id[row[0]].connection_id for row in groups})
    with transaction(keep_loaded=True):
        job = new(connection, purpose, messages.scope_filter(filter_message(filters)), actor)
        job.last_call_id = unconfirmed.last_call_id() if deciding else None
    chosen: list[int] = []
    omissions = []
    for endpoint_id, state, has_target, replay, count, its_keys in groups:
        if reason := _obstacle(job, state, has_target, replay, by_id[endpoint_id]):
            omissions.append(
                NewOmission(messages.dead_letters_of(count, by_id[endpoint_id].label), reason, count)
            )
        else:
            chosen += map(int, its_keys.split(","))
    total = _freeze(job, Chain.id, chosen)
    return _complete(job, total, omissions)


def by_ids(words: Sequence[str], connection: Connection | None, purpose: Purpose, actor: str) -> Job:
    """An id may be that of any delivery in a chain, whole or short. Other words may stand among the ids.

    If all that they name is unconfirmed, the job is a decision on it.
    """
    paste = read_paste(words, connection)
    located = [each for found in paste.found.values() for each in found]
    connection = _one_connection({each.connection_id for each in located})
    keys = {each.chain_key for each in located if each.chain_key}
    last_call_id = unconfirmed.last_call_id() if unconfirmed.are_all(keys) else None
    with transaction():
        job = new(connection, purpose, messages.scope_ids(paste.size), actor)
        job.last_call_id = last_call_id
    total = _freeze(job, Chain.id, keys)
    reasons: dict[int | None, Message | None] = {None: messages.not_a_dead_letter()}
    for batch in batches(keys):
        reasons |= _obstacles(job, batch)
    blocked = {
        word: reason
        for word, found in paste.found.items()
        for each in found
        if (reason := reasons[each.chain_key])
    }
    return _complete(job, total, left_out_of(paste, blocked))


def read_paste(words: Sequence[str], connection: Connection | None) -> pasting.Paste:
    """Raises unless some word names a delivery."""
    if not words:
        raise BadInput(_("Nothing was chosen. Choose at least one."))
    require_within_limit(len(words))
    paste = pasting.read(words, connection)
    if not paste.found:
        raise NotFound(_nothing_found(_unusable(paste) or _other_words(paste.other_words)))
    return paste


def left_out_of(paste: pasting.Paste, blocked: Mapping[str, Message]) -> list[NewOmission]:
    """`blocked` has the words that name a delivery which cannot be used."""
    return [*_unusable(paste), *starmap(_omit_word, blocked.items()), *_other_words(paste.other_words)]


def held_in(earlier: Job, actor: str, connection: Connection | None = None) -> Job:
    """What a job held back, less whatever has changed since. The set is fixed once that job has ended."""
    if connection not in (None, earlier.connection):
        name = earlier.connection.name
        raise BadInput(_("Job %(job)s belongs to %(connection)s.", job=earlier.id, connection=name))
    if earlier.is_replay:
        raise BadInput(_("Job %(job)s is a replay.", job=earlier.id))
    if earlier.state in UNFINISHED:
        raise UserError(_("Job %(job)s has not ended. Let it end, or cancel it, first.", job=earlier.id))
    held = db.session.scalars(sa.select(Item.target_id).filter_by(job_id=earlier.id, stage=Stage.HELD)).all()
    if not held:
        raise NotFound(_("Job %(job)s held nothing back.", job=earlier.id))
    with transaction():
        job = new(earlier.connection, earlier.purpose, messages.scope_held(earlier.id), actor)
        job.held_in, job.per_second = earlier.id, earlier.per_second
    total = _freeze(job, Chain.head_id, filter(None, held))
    changed = NewOmission(messages.dead_letters(len(held) - total), messages.changed_since_job(earlier.id), 0)
    return _complete(job, total, [changed] if total < len(held) else [])


def add_job_of_one(chain: Chain, actor: str) -> Job:
    """Joins the caller's transaction."""
    job = new(chain.endpoint.connection, Purpose.REDELIVER, messages.scope_one(chain.provider_id), actor)
    job.total = changed_rows(_copying(job)(Chain.id == chain.id))
    job.job_endpoints = [JobEndpoint(endpoint_id=chain.endpoint_id)]
    return job


def discard(job: Job) -> None:
    """Delete a preview, unless it has been started."""
    _discard(job.id)


def drop_expired() -> None:
    """Delete the previews that nobody started."""
    expired = sa.select(Job.id).where(Job.state == JobState.PREVIEW, Job.created_at < clock.now() - LIFETIME)
    for job_id in db.session.scalars(expired).all():
        _discard(job_id)


def require_within_limit(count: int) -> None:
    if count > MOST:
        raise BadInput(_("A job takes at most %(most)s dead letters. Choose fewer.", most=number(MOST)))


def _omit_word(word: str, reason: Message, size: int = 1) -> NewOmission:
    return NewOmission(verbatim(clip(word, 80)), reason, size)


def _unusable(paste: pasting.Paste) -> list[NewOmission]:
    """A word of digits alone is more often an order's number, so those go last."""
    return [_omit_word(word, paste.unusable[word]) for word in sorted(paste.unusable, key=str.isdigit)]


def _other_words(words: Sequence[str]) -> list[NewOmission]:
    """Names a few, and sums up many: the other columns of a sheet would bury the ids that cannot be used."""
    if len(words) <= FEW_WORDS:
        return [_omit_word(word, pasting.UNKNOWN, size=0) for word in words]
    return [NewOmission(messages.other_words(len(words), clip(words[0], 40)), messages.not_ids(), size=0)]


def _nothing_found(unusable: Sequence[NewOmission]) -> str:
    sentences = [_("No id can be used.")]
    sentences += [f"{each.subject}: {each.reason}" for each in unusable[:NAMED_IN_AN_ERROR]]
    if (more := len(unusable) - NAMED_IN_AN_ERROR) > 0:
        sentences.append(ngettext("There is %(num)s more.", "There are %(num)s more.", more))
    return " ".join(sentences)


def _one_connection(connection_ids: Collection[int]) -> Connection:
    found = [db.session.get_one(Connection, key) for key in connection_ids]
    if len(found) > 1:
        names = listed(sorted(each.name for each in found))
        raise BadInput(_("That would span %(connections)s. Choose one connection.", connections=names))
    return found[0]


def new(connection: Connection, purpose: Purpose, scope: Message, actor: str) -> Job:
    eligibility.require_capable(purpose, connection)
    job = Job(connection_id=connection.id, purpose=purpose, scope=scope, actor=actor, created_at=clock.now())
    db.session.add(job)
    db.session.flush()
    return job


def _discard(job_id: int) -> None:
    with transaction():  # With no total and no endpoints, nobody can start what is left of it.
        preview = sa.update(Job).filter_by(id=job_id, state=JobState.PREVIEW)
        if not changed_rows(preview.values(total=0, planned_up_to=None)):
            return
        changed_rows(sa.delete(JobEndpoint).filter_by(job_id=job_id))
    for rows in map(table, (Item, Choice, Omission)):
        some, deleted = (
            sa.select(rows.c.id).filter_by(job_id=job_id).limit(ROWS_A_STATEMENT),
            ROWS_A_STATEMENT,
        )
        while deleted == ROWS_A_STATEMENT:
            with batch_transaction():
                deleted = changed_rows(rows.delete().where(rows.c.id.in_(some)))
    with transaction():
        changed_rows(sa.delete(Job).filter_by(id=job_id))


def _freeze(job: Job, column: InstrumentedAttribute[Any], keys: Iterable[int]) -> int:
    """Give the job an item for each of these chains that it can take, in transactions of its own. Says how many."""
    total, copying = 0, _copying(job)
    for batch in batches(sorted(keys), ROWS_A_STATEMENT):
        with batch_transaction():
            total += changed_rows(copying(one_of(column, batch)))
    return total


def _copying(job: Job) -> Callable[[sa.ColumnElement[bool]], sa.Insert]:
    usable = [
        endpoint.id
        for endpoint in endpoints.list_endpoints(job.connection)
        if not eligibility.endpoint_obstacle(job.purpose, endpoint)
    ]
    columns = {
        "job_id": sa.literal(job.id),
        "target_id": Chain.head_id,
        "endpoint_id": Chain.endpoint_id,
        "event_type": Chain.event_type,
        "occurred_at": Chain.occurred_at,
        "tried_before": Chain.redeliveries > 0,
        "timed_out": Chain.timed_out,
        "stage": sa.literal(Stage.CHOSEN.value),
    }
    eligible = (
        unindexed(Chain.state) == job.takes,
        _has_target(job.purpose, job.decides_unconfirmed),
        unindexed(Chain.endpoint_id).in_(usable),
        Chain.replay.is_(None) if job.purpose is Purpose.REDELIVER else sa.true(),
    )
    chosen = sa.select(*columns.values()).where(*eligible)
    return lambda which: table(Item).insert().from_select(list(columns), chosen.where(which))


def _obstacles(job: Job, keys: list[int]) -> dict[int | None, Message | None]:
    has_target = _has_target(job.purpose, job.decides_unconfirmed)
    rows = db.session.execute(
        sa.select(Chain.id, Chain.state, has_target, Chain.replay, Endpoint)
        .join(Chain.endpoint)
        .where(Chain.id.in_(keys))
    )
    return {
        key: _obstacle(job, state, target, replay, endpoint) for key, state, target, replay, endpoint in rows
    }


def _has_target(purpose: Purpose, deciding: bool) -> sa.Label[bool]:
    """Whether a chain has the dead letter that a job acts on, and to be sent again, a call to override."""
    again = deciding and purpose is Purpose.REDELIVER
    return (unconfirmed.HAS_LOST_REPLY if again else Chain.head_id.is_not(None)).label("has_target")


def _obstacle(
    job: Job, state: ChainState, has_target: bool, replay: ReplayState | None, endpoint: Endpoint
) -> Message | None:
    if state is job.takes is ChainState.UNCONFIRMED:
        if job.purpose is Purpose.REDELIVER and not has_target:
            return messages.no_lost_reply()
        state = ChainState.OPEN
    return eligibility.obstacle(job.purpose, state, has_target, replay, endpoint)


def omit(job: Job, omissions: list[NewOmission], *, pasted: bool = False) -> None:
    if omissions:
        rows = [{"job_id": job.id, "pasted": pasted, **each._asdict()} for each in omissions]
        db.session.execute(table(Omission).insert(), rows)


def _complete(job: Job, total: int, omissions: list[NewOmission]) -> Job:
    """The total goes last, so that half of a preview cannot be started."""
    for batch in batches(omissions):
        with batch_transaction():
            omit(job, batch)
    endpoint_ids = db.session.scalars(sa.select(Item.endpoint_id).filter_by(job_id=job.id).distinct()).all()
    with transaction():
        job.total, job.job_endpoints = total, [JobEndpoint(endpoint_id=key) for key in endpoint_ids]
    return job
