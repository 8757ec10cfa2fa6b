"""What the pages say and offer about a chain: in its row of the queue, and on a delivery's page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from flask import get_template_attribute
from markupsafe import Markup, escape

from dashboard.core import clock, i18n
from dashboard.core.i18n import _, ngettext
from dashboard.entrypoints.web import access
from dashboard.entrypoints.web.links import page_of
from dashboard.ledger import queries as operations
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.matching.queries import Match
from dashboard.mirror.payments.dead_letters import facts_of_matches
from dashboard.mirror.payments.money import EventFacts
from dashboard.mirror.replays import queries as replays
from dashboard.mirror.sync import freshness
from dashboard.operations.recovery import eligibility, queries
from dashboard.operations.recovery.models import JobState
from dashboard.operations.recovery.queries import LastTry
from dashboard.providers.values import DeliveryStatus

MAY_BE_LATE_FOR = timedelta(minutes=5)


class Remark(NamedTuple):
    text: str
    tone: str = ""
    shared: bool = False
    """It holds for all of the endpoint's dead letters, so a list says it once."""


@dataclass(frozen=True)
class ChainRow:
    chain: Chain
    match: Match
    last_try: LastTry | None
    can_redeliver: bool
    remarks: list[Remark]
    """What is most worth knowing about it just now."""
    facts: EventFacts | None = None
    """If its own event is known, and the reader may see payloads."""

    @property
    def status(self) -> str:
        """For its badge."""
        if self.chain.state is ChainState.REDELIVERING and self.chain.replay is ReplayState.UNDER_WAY:
            return "replaying"
        failed_again = self.chain.state is ChainState.OPEN and self.chain.redeliveries
        return "failed_again" if failed_again else self.chain.state

    @property
    def can_replay(self) -> bool:
        """Replay is offered where redelivery is impossible, and to decide on a replay that is unconfirmed."""
        stuck = self.chain.state is ChainState.OPEN and not self.can_redeliver
        return (stuck or self.chain.replay is ReplayState.UNCONFIRMED) and eligibility.can_replay(
            self.chain.endpoint
        )

    @property
    def last_call_id(self) -> int | None:
        return self.last_try.call.id if self.last_try else None

    @property
    def held_back(self) -> bool:
        return self.last_try is not None and self.last_try.held


class LostCall(NamedTuple):
    """A redelivery whose reply was lost, and how far sync's not having seen it can be trusted."""

    call: Operation
    sync: freshness.Freshness
    may_be_late: bool


@dataclass(frozen=True)
class ChainPanel:
    row: ChainRow
    members: list[Delivery]
    lost: LostCall | None
    obstacle: str | None
    """Why nothing can be sent to its endpoint, whatever the operator accepts."""

    @property
    def held_back(self) -> bool:
        """Whether to offer sending it although the provider's list is incomplete."""
        undecided = self.lost is not None or self.row.chain.state is ChainState.OPEN
        return self.row.held_back and undecided and not self.obstacle


def rows(chains: Sequence[Chain]) -> list[ChainRow]:
    last_tries, senders = queries.last_tries(chains), replays.senders(chains)
    found = matches.for_chains(chains)
    facts = facts_of_matches(found) if access.reads_payloads() else {}
    return [
        ChainRow(
            chain, found[chain.id], last, *_offer(chain, last, senders.get(chain.id)), facts.get(chain.id)
        )
        for chain in chains
        for last in [last_tries.get(chain.head_id)]
    ]


def shared_obstacles(listed: Sequence[ChainRow]) -> list[str]:
    """What keeps several rows from being redelivered: a sentence for each connection."""
    blocked: dict[Connection, set[Endpoint]] = {}
    for row in listed:
        if any(each.shared for each in row.remarks):
            blocked.setdefault(row.chain.endpoint.connection, set()).add(row.chain.endpoint)
    return [
        eligibility.why_not_send_on(connection)
        or ngettext(
            "Dead letters of %(endpoints)s cannot be redelivered, because the endpoint is not active.",
            "Dead letters of %(endpoints)s cannot be redelivered, because the endpoints are not active.",
            len(endpoints),
            endpoints=i18n.listed(sorted(each.label for each in endpoints)),
        )
        for connection, endpoints in blocked.items()
    ]


def panel(chain: Chain) -> ChainPanel:
    members = deliveries.in_chain_with(chain.latest)
    lost = _lost_call(chain, members) if chain.state is ChainState.UNCONFIRMED else None
    return ChainPanel(rows([chain])[0], members, lost, eligibility.why_not_send_to(chain.endpoint))


def _lost_call(chain: Chain, members: Sequence[Delivery]) -> LostCall | None:
    ids = {each.provider_id for each in members}
    for call in operations.unsettled(chain.connection_id, Kind.REDELIVER):
        if call.target in ids and call.state is State.UNKNOWN and call.finished_at:
            may_be_late = clock.now() - call.finished_at < MAY_BE_LATE_FOR
            return LostCall(call, freshness.freshness_of(chain.endpoint.connection), may_be_late)
    return None


def _offer(chain: Chain, last: LastTry | None, replayed_by: str | None) -> tuple[bool, list[Remark]]:
    """Whether it can be redelivered, and its remarks."""
    if remark := _replayed(chain, replayed_by):
        return False, [remark]
    if chain.state is not ChainState.OPEN:
        return False, list(_REMARKS[chain.state](chain, last))
    if chain.lost:
        return False, []
    if obstacle := eligibility.why_not_redeliver(chain):
        shared = obstacle == eligibility.why_not_send_to(chain.endpoint)
        return False, [Remark(_("It cannot be redelivered. %(why)s", why=obstacle), shared=shared)]
    return True, list(_open(chain, last))


def _replayed(chain: Chain, actor: str | None) -> Remark | None:
    """None unless its state is a replay's doing."""
    match chain.state, chain.replay:
        case ChainState.RECOVERED, ReplayState.ARRIVED:
            return Remark(_("Replayed by %(actor)s.", actor=actor))
        case ChainState.REDELIVERING, ReplayState.UNDER_WAY:
            return Remark(_("Its replay is queued or in progress."))
        case ChainState.UNCONFIRMED, ReplayState.UNCONFIRMED:
            return Remark(_("A replay got no clear answer. Your app may have processed it."), "warn")
        case ChainState.OPEN, ReplayState.PARTIAL:
            return Remark(
                _("Some events that may match this delivery were replayed, so it cannot be redelivered."),
                "warn",
            )
    return None


def _open(chain: Chain, last: LastTry | None) -> Iterator[Remark]:
    if chain.timed_out:
        yield Remark(_("No answer: your app may already have processed this."), "warn")
    if last and last.unsent:
        tone = "bad" if last.held or last.job.total == 1 else ""
        yield Remark(_("Not sent. %(why)s", why=last.call.error), tone)


def _redelivering(chain: Chain, last: LastTry | None) -> Iterator[Remark]:
    if last and last.call.state is State.PENDING:
        yield Remark(_queued(last))
    elif chain.latest.status is DeliveryStatus.RETRYING:
        attempt = chain.latest.attempt_count
        yield Remark(_("Sent, but attempt %(attempt)s failed. It is being retried.", attempt=attempt), "warn")
    else:
        yield Remark(_("Sent. Waiting for the outcome."))


def _queued(last: LastTry) -> Markup:
    job, until = last.job, last.rate_limited_until
    link = {"url": escape(page_of(job)), "job": job.id}
    if job.state is JobState.PAUSED:
        text = _('Queued in <a href="%(url)s">job %(job)s</a>, which is paused.', **link)
    elif until:
        time = get_template_attribute("ui.html", "time")(until, "short")
        text = _(
            'Queued in <a href="%(url)s">job %(job)s</a>, which must wait until %(time)s.', time=time, **link
        )
    elif job.awaiting_list:
        text = _(
            'Queued in <a href="%(url)s">job %(job)s</a>, which is waiting for the provider’s list.', **link
        )
    else:
        text = _('Queued in <a href="%(url)s">job %(job)s</a>.', **link)
    return Markup(text)


def _unconfirmed(chain: Chain, last: LastTry | None) -> Iterator[Remark]:
    if chain.latest_id == chain.head_id:
        yield Remark(_("The reply was lost. It may have been sent."), "warn")
    else:
        yield Remark(_("It was sent, but the provider does not say what happened to it."), "warn")
    if last and last.unsent:
        yield Remark(_("Not sent again. %(why)s", why=last.call.error), "bad")


def _recovered(_chain: Chain, _last: LastTry | None) -> Iterator[Remark]:
    yield Remark(_("Your app received it."))


def _dismissed(chain: Chain, _last: LastTry | None) -> Iterator[Remark]:
    if by := chain.dismissal:
        yield Remark(_("Dismissed by %(actor)s: %(reason)s", actor=by.actor, reason=by.reason))


_REMARKS = {
    ChainState.REDELIVERING: _redelivering,
    ChainState.UNCONFIRMED: _unconfirmed,
    ChainState.RECOVERED: _recovered,
    ChainState.DISMISSED: _dismissed,
}
