"""The filter that every list of deliveries or dead letters takes: page, API, export or command."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property

import sqlalchemy as sa

from dashboard.core.database import among, db
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.core.parameters import Parameters
from dashboard.core.text_search import contains_text, may_hold_id
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import causes, incident_scopes, lookup, tallies
from dashboard.mirror.deliveries.causes import NO_ERROR, Cause
from dashboard.mirror.deliveries.models import Attempt, Chain, ChainState, ChainTally, Delivery, ErrorText
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.pasted import id_formats, ids_within, pasted_ids
from dashboard.providers.profile import Capability
from dashboard.providers.values import DeliveryStatus

SHARED = ("connection", "endpoint", "eventType", "cause", "q", "from", "to", "failedSince")
FOR_DELIVERIES = (*SHARED, "status")
FOR_DEAD_LETTERS = (*SHARED, "state", "suspension", "incident")
NO_TYPE = "(none)"
MOST_FOUND = 1000
MOST_WORDINGS = 200


def type_patterns(given: Parameters) -> list[str]:
    patterns = given.words("eventType")
    if odd := [word for word in patterns if not re.fullmatch(r"[^*]+(\.\*)?", word)]:
        raise BadInput(
            _("“%(text)s” is neither an event type nor a family, such as withdrawal.*", text=odd[0])
        )
    return patterns


def cause_label(cause: Cause) -> str:
    """A filter may name a cause that no stored error has."""
    return cause.label or _("An error that has not been seen")


class Filter:
    reads_payloads = False
    """Whether a search may look in payloads. A subclass does, for the callers who may read them."""

    def __init__(
        self,
        pairs: Iterable[tuple[str, str]],
        known: Sequence[str] = FOR_DELIVERIES,
        *,
        in_form: bool = False,
    ) -> None:
        self.given = given = Parameters(pairs, known, in_form=in_form)
        self.connection = connections.chosen(given.one("connection"))
        self.named_endpoints = self._find_endpoints(given.words("endpoint", keep_case=True))
        self.type_patterns = type_patterns(given)
        self.statuses = given.choices("status", DeliveryStatus)
        self.states = given.choices("state", ChainState)
        self.is_for_dead_letters = "state" in known
        self.causes = given.words("cause")
        self.named_causes = [_cause_with(key) for key in self.causes]
        self.text = given.one("q")
        self.start, self.end = given.period()
        self.failed_since = given.moment("failedSince")
        self.suspension_id = given.key("suspension")
        self.incident = incident_scopes.find(key) if (key := given.key("incident")) else None

    @cached_property
    def scope(self) -> list[Endpoint]:
        """The endpoints that could be chosen. Capture's own, and an archived connection's, must be named."""
        return [
            each
            for each in endpoints.list_endpoints(self.connection)
            if each in self._named
            or (not each.is_capture and (self.connection or not each.connection.archived))
        ]

    @property
    def archived(self) -> list[Connection]:
        """The archived connections whose rows were asked for."""
        named = [self.connection, *(each.connection for each in self._named)]
        return [each for each in dict.fromkeys(named) if each and each.archived]

    @property
    def endpoints(self) -> list[Endpoint]:
        chosen = self.named_endpoints or self.scope
        return [each for each in chosen if each is self.incident.endpoint] if self.incident else chosen

    @cached_property
    def totals(self) -> Counter[tallies.Cell]:
        return tallies.totals(self.scope)

    @cached_property
    def stored_types(self) -> set[str]:
        """A lost event is a dead letter that no count of deliveries includes."""
        types = {cell.event_type for cell in self.totals}
        uncounted = [each for each in self.scope if not each.connection.can(Capability.HISTORY)]
        if uncounted and self.is_for_dead_letters:
            lost = sa.select(ChainTally.event_type).where(among(ChainTally.endpoint_id, uncounted))
            types.update(db.session.scalars(lost))
        return types

    @cached_property
    def event_types(self) -> list[str]:
        """The stored event types that match."""
        return sorted(filter(self.wants_type, self.stored_types))

    @property
    def narrowed(self) -> bool:
        return self.given.narrowed

    @property
    def only_unconfirmed(self) -> bool:
        return self.states == [ChainState.UNCONFIRMED]

    @property
    def by_facet(self) -> bool:
        return bool(self.named_endpoints or self.type_patterns or self.statuses or self.incident)

    @cached_property
    def families(self) -> dict[str, list[str]]:
        """The stored event types under their families' patterns. Those with no family are under ""."""
        families: dict[str, list[str]] = {}
        for name in sorted(self.stored_types):
            families.setdefault(name.partition(".")[0] + ".*" if "." in name else "", []).append(name)
        return families

    @property
    def unoffered_patterns(self) -> list[str]:
        """Those asked for that are not in `families`. A form must still carry them, or it would widen."""
        offered = {(name or NO_TYPE).lower() for names in self.families.values() for name in names}
        offered.update(family.lower() for family in self.families)
        return [pattern for pattern in self.type_patterns if pattern not in offered]

    def wants_type(self, event_type: str) -> bool:
        name = event_type.lower() or NO_TYPE
        return not self.type_patterns or any(
            name.startswith(pattern[:-1]) if pattern.endswith("*") else name == pattern
            for pattern in self.type_patterns
        )

    @property
    def cause_labels(self) -> list[str]:
        return [cause_label(cause) for cause in self.named_causes]

    @property
    def may_be_an_id(self) -> bool:
        return bool(self.searched_ids) or may_hold_id(self.text or "")

    @cached_property
    def searched_ids(self) -> list[str]:
        """The ids that the search names. Words that an error holds stay a search of errors, even with an id in them."""
        text = self.text or ""
        words = pasted_ids(text)
        if all(any(ids.is_start(word) for ids in id_formats()) for word in words):
            return words
        ids = ids_within(text)
        return ids if ids and not db.session.scalar(sa.select(sa.exists().where(self._in_wording))) else []

    @cached_property
    def found_by_id(self) -> list[Delivery]:
        """The deliveries with those ids, in any connection. If there is none, the search is for an error."""
        words = pasted_ids(self.text or "") if self.is_for_dead_letters else []
        return lookup.starting_with(self.searched_ids, MOST_FOUND) + lookup.lost_events(words, MOST_FOUND)

    @cached_property
    def found_in_payloads(self) -> sa.ColumnElement[bool] | None:
        """The dead letters whose payloads hold the searched id, or None if no payload does."""
        return None

    @cached_property
    def only_in_payloads(self) -> bool:
        """The search is for a business id, and no error quotes it. Its few rows can then be read by their keys."""
        return self.found_in_payloads is not None and self._searched_errors == []

    @cached_property
    def _searched_errors(self) -> list[int] | sa.Select[int]:
        """Their keys, so that the wordings are gone through once for a page. If they are many, the query for them."""
        named = [ErrorText.cause == each for each in causes.labelled(self.text or "")]
        query = sa.select(ErrorText.id).where(sa.or_(*named, self._in_wording))
        keys = list(db.session.scalars(query.limit(MOST_WORDINGS + 1)))
        return query if len(keys) > MOST_WORDINGS else keys

    def failure_conditions(self, model: type[Delivery] | type[Chain]) -> list[sa.ColumnElement[bool]]:
        conditions = [self._failed_since(model, self.failed_since)] if self.failed_since else []
        error_id, wordings = model.error_id, sa.select(ErrorText.id)
        if self.causes and model is Delivery:  # A chain has its cause in a column.
            matches: sa.ColumnElement[bool] = error_id.in_(wordings.where(ErrorText.cause.in_(self.causes)))
            conditions.append(matches | error_id.is_(None) if NO_ERROR in self.causes else matches)
        if self.text and not self.found_by_id:
            named = causes.labelled(self.text)
            matches = sa.false() if self._searched_errors == [] else error_id.in_(self._searched_errors)
            if model is Chain and (carriers := self.found_in_payloads) is not None:
                matches = carriers if self.only_in_payloads else matches | carriers
            conditions.append(
                matches | error_id.is_(None) if NO_ERROR in named and model is Chain else matches
            )
        return conditions

    def period_conditions(self, time: sa.SQLColumnExpression[object]) -> list[sa.ColumnElement[bool]]:
        periods = [each for each in (self, self.incident) if each]
        return [
            *(time >= each.start for each in periods if each.start),
            *(time < each.end for each in periods if each.end),
        ]

    @property
    def _named(self) -> list[Endpoint]:
        return [*self.named_endpoints, *([self.incident.endpoint] if self.incident else [])]

    @property
    def _in_wording(self) -> sa.ColumnElement[bool]:
        return contains_text(ErrorText.folded, (self.text or "").casefold())

    def _failed_since(self, model: type[Delivery] | type[Chain], since: datetime) -> sa.ColumnElement[bool]:
        """A delivery counts even if it has been delivered since. Each arm names the start of its own index."""
        failing = among(model.endpoint_id, self.scope) & (model.failed_at >= since)
        if model is Chain:
            return failing
        span = max((each.connection.profile.retries.span for each in self.scope), default=timedelta())
        seen_failing = sa.exists().where(Attempt.delivery_id == Delivery.id, Attempt.at >= since)
        return failing | sa.and_(
            Delivery.connection_id.in_({each.connection_id for each in self.scope}),
            Delivery.created_at >= since - span,
            Delivery.attempt_count > 1,
            (Delivery.created_at >= since) | seen_failing,
        )

    def _find_endpoints(self, ids: list[str]) -> list[Endpoint]:
        candidates = endpoints.list_endpoints(self.connection) if ids else []
        found = [each for each in candidates if any(_names(word, each) for word in ids)]
        if missing := [word for word in ids if not any(_names(word, each) for each in found)]:
            if self.connection:
                reason = _(
                    "There is no endpoint “%(id)s” in %(name)s.", id=min(missing), name=self.connection.name
                )
                raise BadInput(reason)
            raise BadInput(_("There is no endpoint “%(id)s”.", id=min(missing)))
        live = {each.provider_id for each in found if not each.connection.archived}
        return [each for each in found if not (each.connection.archived and each.provider_id in live)]


def _names(word: str, endpoint: Endpoint) -> bool:
    return endpoint.connection.profile.ids.matches(word, endpoint.provider_id)


def _cause_with(key: str) -> Cause:
    wordings = sa.select(ErrorText.text).filter_by(cause=key).limit(1)
    return causes.describe(key, "" if key in causes.RECOGNISED else db.session.scalar(wordings) or "")
