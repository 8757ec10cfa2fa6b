"""Freezes a choice of dead letters as a preview. Nothing is sent or dismissed until the preview is started."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import starmap
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute

from dashboard.core import clock
from dashboard.core.database import batches, changed_rows, db, table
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
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility, items, messages, packing, pasting, unconfirmed
from dashboard.operations.recovery.models import (
    UNFINISHED,
    Choice,
    Item,
    Job,
    JobEndpoint,
    JobState,
    Omission,
    Pack,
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


class _Standing(NamedTuple):
    target_id: int | None
    endpoint_id: int
    obstacle: Message | None


def by_filter(filters: Filter, purpose: Purpose, actor: str, *, to_show: bool = True) -> Job:
    """A filter of unconfirmed dead letters alone is a decision on them. Any other leaves them out.

    One that is not `to_show` stays mostly packed, and its runner unpacks it.
    """
    conditions, deciding = dead_letters.conditions(filters), filters.only_unconfirmed
    last_call_id = unconfirmed.last_call_id() if deciding else None
    if purpose is Purpose.REDELIVER:  # A lost event can only be replayed.
        conditions.append(Chain.suspension_id.is_(None))
    cell = (Chain.endpoint_id, Chain.state, _has_target(purpose, deciding), Chain.replay)
    heads = sa.func.aggregate_strings(sa.cast(Chain.head_id, sa.Text), ",")
    grouped = sa.select(*cell, sa.func.count().label("size"), heads).group_by(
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
        job.last_call_id = last_call_id
    chosen, omissions = defaultdict[int, list[int]](list), []
    for endpoint_id, state, has_target, replay, count, its_heads in groups:
        if reason := _obstacle(job, state, has_target, replay, endpoint := by_id[endpoint_id]):
            omissions.append(NewOmission(messages.dead_letters_of(count, endpoint.label), reason, count))
        else:
            chosen[endpoint_id] += map(int, its_heads.split(","))
    return _freeze(job, chosen, omissions, to_show=to_show)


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
    standings = _standings(job, Chain.id, keys)
    blocked = {
        word: reason
        for word, found in paste.found.items()
        for each in found
        if (
            reason := standings[each.chain_key].obstacle
            if each.chain_key in standings
            else messages.not_a_dead_letter()
        )
    }
    return _freeze(job, _usable(standings.values()), left_out_of(paste, blocked))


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
    chosen = _usable(_standings(job, Chain.head_id, filter(None, held)).values())
    changed = len(held) - sum(map(len, chosen.values()))
    omission = NewOmission(messages.dead_letters(changed), messages.changed_since_job(earlier.id), 0)
    return _freeze(job, chosen, [omission] if changed else [])


def add_job_of_one(chain: Chain, actor: str) -> Job:
    """Joins the caller's transaction."""
    assert chain.head_id
    job = new(chain.endpoint.connection, Purpose.REDELIVER, messages.scope_one(chain.provider_id), actor)
    job.total, job.job_endpoints = 1, [JobEndpoint(endpoint_id=chain.endpoint_id)]
    packing.add_items(job, [chain.head_id])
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
        changed_rows(sa.delete(Pack).filter_by(job_id=job_id))
    for rows in map(table, (Item, Choice, Omission)):
        some = sa.select(rows.c.id).filter_by(job_id=job_id).limit(items.ROWS_A_STATEMENT)
        while db.session.scalar(some.limit(1)):
            with batch_transaction():
                changed_rows(rows.delete().where(rows.c.id.in_(some)))
    with transaction():
        changed_rows(sa.delete(Job).filter_by(id=job_id))


def _freeze(
    job: Job, chosen: Mapping[int, list[int]], omissions: list[NewOmission], *, to_show: bool = True
) -> Job:
    """`chosen` has each endpoint's dead letters. They go last, so that half of a preview cannot be started."""
    for batch in batches(omissions):
        with batch_transaction():
            omit(job, batch)
    target_ids = sorted(key for keys in chosen.values() for key in keys)
    with batch_transaction():
        job.job_endpoints = [JobEndpoint(endpoint_id=key) for key in chosen]
        packing.pack(job, target_ids)
    (packing.unpack_all if to_show else packing.unpack_one)(job)
    return job


def _standings(
    job: Job, column: InstrumentedAttribute[Any], keys: Iterable[int]
) -> dict[int | None, _Standing]:
    """By the chain's key."""
    has_target = _has_target(job.purpose, job.decides_unconfirmed)
    query = sa.select(Chain.id, Chain.head_id, Chain.state, has_target, Chain.replay, Endpoint).join(
        Chain.endpoint
    )
    return {
        key: _Standing(head_id, endpoint.id, _obstacle(job, state, target, replay, endpoint))
        for batch in batches(keys)
        for key, head_id, state, target, replay, endpoint in db.session.execute(
            query.where(column.in_(batch))
        )
    }


def _usable(standings: Iterable[_Standing]) -> dict[int, list[int]]:
    chosen = defaultdict(list)
    for each in standings:
        if each.target_id and not each.obstacle:
            chosen[each.endpoint_id].append(each.target_id)
    return chosen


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
