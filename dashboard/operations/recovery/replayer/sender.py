"""Signs capture's copy of an event afresh and posts it, having first looked that nobody has redelivered it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import ClassVar, Self

import sqlalchemy as sa
from sqlalchemy.orm import undefer

from dashboard import settings
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import unseal
from dashboard.core.leases import Lease
from dashboard.core.messages import Message
from dashboard.core.text import clip, one_line
from dashboard.core.transactions import stop_reading
from dashboard.ledger.models import Operation, State
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.deliveries import chains
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import WINDOW
from dashboard.mirror.events.messages import gone as payload_gone
from dashboard.mirror.events.models import Event
from dashboard.mirror.replays import coverage, owners
from dashboard.mirror.replays.models import Replay
from dashboard.operations.recovery import messages as job_messages
from dashboard.operations.recovery.brake import FirstOutcome
from dashboard.operations.recovery.models import Item, Job, PauseReason, Stage
from dashboard.operations.recovery.preflight import Preflight, PreflightRead
from dashboard.operations.recovery.replayer import answers, intents, messages, posting
from dashboard.operations.recovery.replayer.last_check import LastCheck
from dashboard.operations.recovery.replayer.posting import Answer, Destination, HostRefused
from dashboard.operations.recovery.sender import Halt, Objection, Observation, PreparedCall
from dashboard.providers.errors import Unreachable
from dashboard.providers.profile import Capability
from dashboard.providers.registry import PROVIDERS

KEPT_REPLY = 500

_WATCHED = (
    sa.select(Item.id, Operation.state, Operation.error)
    .join(Operation)
    .where(Item.job_id == sa.bindparam("job_id"), Item.stage == Stage.WATCHED)
)


def locate(target: Endpoint) -> Destination:
    """Raises `HostRefused`. No transaction may be open, since a look-up can be slow."""
    url, given = target.url, settings.current()
    stop_reading()
    return posting.locate(url, given.replay_hosts.split(), only_listed=given.replay_hosts_only)


class Replayer:
    capability: ClassVar[Capability | None] = None

    def __init__(self, job: Job, destination: Destination, preflight: Preflight | None) -> None:
        self.job, self.destination, self.preflight = job, destination, preflight
        self._last_check = LastCheck(job)
        self._reads: dict[int, PreflightRead] = {}
        """What `prepare` found, by endpoint."""

    @staticmethod
    def obstacle(endpoint: Endpoint) -> Message | None:
        return None if endpoint.active else messages.target_not_active()

    @classmethod
    def intend(cls, job: Job, endpoint: Endpoint, items: Sequence[Item]) -> None:
        intents.record(job, items)

    @staticmethod
    def follow(job: Job, endpoint: Endpoint, items: Sequence[Item]) -> None:
        events = list(map(intents.ref_of, items))
        for each in set(job.route):
            if len(items) == 1 and items[0].stage in (Stage.WATCHED, Stage.CLOSED):
                coverage.refresh_after_call(each, events[0])
            else:
                coverage.refresh(each, events)

    @classmethod
    @contextmanager
    def open(cls, job: Job, lease: Lease) -> Iterator[Self]:
        try:
            destination = locate(job.route[1])
        except HostRefused as refusal:
            raise Halt(PauseReason.RECEIVER, refusal.message) from None
        listed = job.connection.can(Capability.HISTORY)
        with provider_for(job.connection, lease, for_job=True) if listed else nullcontext() as provider:
            yield cls(job, destination, Preflight(job.id, provider, lease) if provider else None)

    def prepare(self, item: Item) -> bool:
        """The source's list may show a script's redelivery, and the target's a delivery of its own."""
        if self.preflight:
            event_type, endpoint_ids = item.event_type, self.job.locks_for(item.endpoint_id)
            self._reads = {key: self.preflight.read(key, event_type) for key in endpoint_ids}
        return True

    def call_for(self, item: Item) -> PreparedCall[Answer] | Objection:
        if self.job.secret is None:
            raise Halt(PauseReason.SECRET, messages.secret_wiped())
        if reason := self._last_check.objection(item):
            return Objection(Stage.SKIPPED, reason)
        if objection := self._distrust(item):
            return objection
        event = db.session.get_one(
            Event, item.event_id, options=[undefer(Event.body)], populate_existing=True
        )
        if event.gone:  # Since it was judged.
            return Objection(Stage.SKIPPED, payload_gone(event.gone))
        return self._call(item, event, unseal(self.job.secret))

    def observe(self) -> dict[int, Observation]:
        """The receiver's answer is the outcome, so there is nothing to fetch."""
        return {
            key: Observation(FirstOutcome.RECEIVER_FAILED if error else FirstOutcome.DELIVERED, error)
            for key, state, error in db.session.execute(_WATCHED, {"job_id": self.job.id})
            if state is not State.IN_FLIGHT
        }

    def _distrust(self, item: Item) -> Objection | None:
        """Holds back an event if a list could be hiding a delivery of it, unless a person has accepted a duplicate."""
        for endpoint in [] if item.doubt else {*self.job.route}:
            if (read := self._reads.get(endpoint.id)) is None:
                continue
            if not read.listing.vouches_from(item.occurred_at - WINDOW):
                return Objection(Stage.HELD, messages.list_incomplete())
            if read.unreadable:
                roots = [each.provider_id for each in owners.near(endpoint, [intents.ref_of(item)])]
                if any(map(read.may_mention, chains.members_of(endpoint.connection_id, roots).values())):
                    return Objection(Stage.HELD, job_messages.in_unreadable_row())
        return None

    def _call(self, item: Item, event: Event, secret: str) -> PreparedCall[Answer]:
        job, call_id, item_id = self.job, item.operation_id, item.id
        body, sent_as, correlation_id = event.body, item.sent_as, event.correlation_id
        provider, label = PROVIDERS[job.connection.provider], job.route[1].label
        is_canary = not job.job_endpoints[0].cleared
        answered: list[Answer] = []

        def make() -> Answer:
            headers = provider.sign(
                body, secret, clock.now(), delivery_id=sent_as, correlation_id=correlation_id
            )
            try:
                answered.append(answer := self.destination.post(headers, body))
            except Unreachable as error:
                raise Halt(PauseReason.RECEIVER, error.message) from None
            answers.require_accepted(answer, canary_to=label if is_canary else None)
            return answer

        def note() -> None:
            answer = next(iter(answered), None)
            changed_rows(sa.update(Replay).filter_by(operation_id=call_id).values(_record_of(answer, secret)))
            if answer and (wait := answers.wait_asked(answer)):
                job.wait_until = clock.now() + timedelta(seconds=wait)
            elif answer and is_canary:  # If it goes back into the queue, the next canary is another event.
                changed_rows(sa.update(Item).filter_by(id=item_id).values(tried_before=True))

        return PreparedCall(make, lambda _answer: None, note)


def _record_of(answer: Answer | None, secret: str) -> dict[str, object]:
    """With no answer, it clears that of an earlier try. A receiver may quote the secret in an error."""
    if answer is None:
        return dict.fromkeys(("answered_at", "status", "took_ms", "reply"))
    reply = one_line(answer.start.decode(errors="replace").replace(secret, "…"))
    return {
        "answered_at": clock.now(),
        "status": answer.status,
        "took_ms": round(answer.seconds * 1000),
        "reply": clip(reply, KEPT_REPLY),
    }
