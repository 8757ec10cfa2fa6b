"""Freezes a choice of missed deliveries or events as the preview of a replay. Nothing is sent until it is started."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute, aliased

from dashboard.core.database import BATCH, batches, changed_rows, db, table, unindexed
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.i18n import _, listed
from dashboard.core.messages import Message
from dashboard.core.text import clip
from dashboard.core.transactions import batch_transaction, transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.deliveries.descriptions import filter_message
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.models import Event
from dashboard.mirror.replays.queries import unreplayed_cancelled
from dashboard.operations.recovery import messages as job_messages
from dashboard.operations.recovery import previews
from dashboard.operations.recovery.models import UNFINISHED, Choice, Job, JobState, Omission, Purpose
from dashboard.operations.recovery.replay import planning
from dashboard.operations.recovery.replayer import messages

_DELIVERIES = sa.select(
    Delivery.id.label("delivery_id"), Delivery.event_type, Delivery.created_at.label("occurred_at")
)
_EVENTS = sa.select(Event.id.label("event_id"), Event.event_type, Event.occurred_at)
_ITS_FIRST = (Delivery.provider_id == Chain.provider_id) & (Delivery.connection_id == Chain.connection_id)
_CHAINS = sa.select(sa.func.coalesce(Delivery.id, Chain.latest_id))
_root = aliased(Delivery)
_FIRST_IN_CHAIN = (
    sa.select(sa.func.coalesce(_root.id, Delivery.id))
    .select_from(Delivery)
    .outerjoin(
        _root, (_root.provider_id == Delivery.root_id) & (_root.connection_id == Delivery.connection_id)
    )
)


def by_filter(filters: Filter, actor: str, target: Endpoint | None = None, *, cancelled: bool = False) -> Job:
    """The dead letters that match, and with `cancelled`, the cancelled deliveries too.

    A filter of deliveries chooses only cancelled ones.
    """
    chosen: dict[InstrumentedAttribute[int], sa.Select[int]] = {}
    if filters.is_for_dead_letters:
        of_chains = _CHAINS.select_from(Chain).outerjoin(Delivery, _ITS_FIRST)
        chosen[Chain.endpoint_id] = of_chains.where(*dead_letters.conditions(filters))
    if not filters.is_for_dead_letters or (cancelled and not filters.states):
        chosen[Delivery.endpoint_id] = sa.select(Delivery.id).where(
            *deliveries.conditions(filters), unreplayed_cancelled()
        )
    counts = [
        row
        for endpoint_id, query in chosen.items()
        for row in db.session.execute(
            query.with_only_columns(endpoint_id, sa.func.count()).group_by(endpoint_id)
        )
    ]
    if not counts:
        raise NotFound(_("Nothing that can be replayed matches that filter."))
    previews.require_within_limit(sum(count for _endpoint_id, count in counts))
    scope = messages.scope_backlog if len(chosen) > 1 else job_messages.scope_filter
    scope = scope if filters.is_for_dead_letters else messages.scope_cancelled
    with transaction():
        job = _new(_one_source({row[0] for row in counts}), target, scope(filter_message(filters)), actor)
    keys = {
        key
        for query in chosen.values()
        for key in db.session.scalars(query.execution_options(yield_per=BATCH))
    }
    _copy(job, Choice, _DELIVERIES, Delivery.id, keys)
    return planning.begin(job)


def by_ids(
    words: Sequence[str],
    connection: Connection | None,
    actor: str,
    target: Endpoint | None = None,
    *,
    source: Endpoint | None = None,
) -> Job:
    """An id is that of a dead letter, a lost event or a cancelled delivery."""
    paste = previews.read_paste(words, source.connection if source else connection)
    source = source or _one_source({each.endpoint_id for found in paste.found.values() for each in found})
    keys = {
        word: next((each.delivery_key for each in found if each.endpoint_id == source.id), None)
        for word, found in paste.found.items()
    }
    elsewhere = {word: messages.other_endpoint() for word, key in keys.items() if key is None}
    with transaction():
        job = _new(source, target, job_messages.scope_ids(paste.size), actor)
    firsts = {
        first
        for batch in batches(filter(None, keys.values()))
        for first in db.session.scalars(_FIRST_IN_CHAIN.where(Delivery.id.in_(batch)))
    }
    _copy(job, Choice, _DELIVERIES, Delivery.id, firsts)
    for omissions in batches(previews.left_out_of(paste, elsewhere)):
        with batch_transaction():
            previews.omit(job, omissions, pasted=True)
    return planning.begin(job)


def by_events(
    events: Collection[Event], endpoint: Endpoint, actor: str, target: Endpoint | None = None
) -> Job:
    """Events that the endpoint may lack. The preview leaves out those that it has."""
    if not events:
        raise BadInput(_("Nothing was chosen. Choose at least one."))
    if any(each.connection_id != endpoint.connection_id for each in events):
        raise BadInput(_("An event can be replayed only to an endpoint of its own connection."))
    keys = {each.id for each in events}
    with transaction():
        job = _new(endpoint, target, messages.scope_events(len(keys)), actor)
    _copy(job, Choice, _EVENTS, Event.id, keys)
    return planning.begin(job)


def by_event_ids(ids: Sequence[str], endpoint: Endpoint, actor: str, target: Endpoint | None = None) -> Job:
    """Raises `NotFound` if one of them names no captured event."""
    words = {word.strip(): endpoint.connection.profile.ids.spell(word.strip()) for word in ids}
    query = sa.select(Event).where(unindexed(Event.connection_id) == endpoint.connection_id)
    events = [
        event
        for batch in batches(set(words.values()))
        for event in db.session.scalars(query.where(Event.provider_id.in_(batch)))
    ]
    found = {event.provider_id for event in events}
    if missing := [word for word, spelled in words.items() if spelled not in found]:
        raise NotFound(
            _("No captured event has the id “%(id)s”. Its payload may have expired.", id=clip(missing[0], 80))
        )
    return by_events(events, endpoint, actor, target)


def again(earlier: Job, actor: str, target: Endpoint | None = None) -> Job:
    """A new preview of the same choice, as things stand now. What the earlier job held back is uncertain in it."""
    if earlier.source is None:
        raise BadInput(_("Job %(job)s is not a replay.", job=earlier.id))
    if earlier.state in UNFINISHED:
        raise UserError(_("Job %(job)s has not ended. Let it end, or cancel it, first.", job=earlier.id))
    started = earlier.state is not JobState.PREVIEW
    with transaction():
        job = _new(earlier.source, target or earlier.target, earlier.scope, actor)
        job.per_second, job.held_in = earlier.per_second, earlier.id if started else earlier.held_in
    choices = sa.select(*table(Choice).c["delivery_id", "event_id", "event_type", "occurred_at"])
    _copy(
        job, Choice, choices, Choice.id, db.session.scalars(sa.select(Choice.id).filter_by(job_id=earlier.id))
    )
    if not started:  # It takes that preview's place, so it still names the words that could not be chosen.
        words = sa.select(*table(Omission).c["subject", "reason", "size", "pasted"])
        pasted = sa.select(Omission.id).filter_by(job_id=earlier.id, pasted=True)
        _copy(job, Omission, words, Omission.id, db.session.scalars(pasted))
    return planning.begin(job)


def targets(source: Endpoint) -> list[Endpoint]:
    return [each for each in endpoints.list_app_endpoints(source.connection) if each.active]


def other_targets(job: Job) -> list[Endpoint]:
    """Those to offer in a preview: the ones that subscribe to something that its source does."""
    assert job.source
    types = job.source.event_types
    return [
        each
        for each in targets(job.source)
        if each != job.target
        and (types is None or each.event_types is None or set(types) & set(each.event_types))
    ]


def route(filters: Filter, target_id: str | None, earlier: Job | None = None) -> tuple[Endpoint, Endpoint]:
    """For a script: the one endpoint that its filter names, and the target."""
    if len(filters.named_endpoints) != 1:
        raise BadInput(
            _("Name the one endpoint that missed the events, and its connection if two have that id.")
        )
    [source] = filters.named_endpoints
    if earlier and earlier.source != source:
        raise BadInput(_("Job %(job)s is not a replay for that endpoint.", job=earlier.id))
    usual = (earlier and earlier.target) or source
    found = [usual] if target_id is None else endpoints.with_ids([target_id], source.connection)
    _require_target(source, target := next(iter(found), None))
    assert target
    return source, target


def _require_target(source: Endpoint, target: Endpoint | None) -> None:
    if target not in targets(source):
        raise BadInput(
            _(
                "The destination must be the id of an active endpoint of %(connection)s, other than capture’s own.",
                connection=source.connection.name,
            )
        )


def _one_source(endpoint_ids: Collection[int]) -> Endpoint:
    found = db.session.scalars(sa.select(Endpoint).where(Endpoint.id.in_(endpoint_ids))).all()
    if len(found) > 1:
        names = listed(sorted(each.label for each in found))
        raise BadInput(
            _("That would span %(endpoints)s. A replay is for one endpoint, so choose one.", endpoints=names)
        )
    return found[0]


def _new(source: Endpoint, target: Endpoint | None, scope: Message, actor: str) -> Job:
    """With no target named, it is the source. If that is not active, the preview asks for one."""
    if source.is_capture:
        raise BadInput(_("That is capture’s own endpoint. Hookwatch has no copy of what capture missed."))
    if target:
        _require_target(source, target)
    job = previews.new(source.connection, Purpose.REPLAY, scope, actor)
    job.source, job.target = source, target or (source if source.active else None)
    return job


def _copy(
    job: Job,
    into: type[Choice | Omission],
    rows: sa.Select[*tuple[Any, ...]],
    key: InstrumentedAttribute[int],
    keys: Iterable[int],
) -> None:
    """Give the job the rows that have these keys, column for column, in short transactions of its own."""
    rows = rows.add_columns(sa.literal(job.id).label("job_id")).order_by(key)
    for batch in batches(sorted(keys)):
        with batch_transaction():
            changed_rows(
                table(into).insert().from_select(rows.selected_columns.keys(), rows.where(key.in_(batch)))
            )
