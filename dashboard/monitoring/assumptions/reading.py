"""Reads a provider's lists for a check. It only reads, and stops when its time is up."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any

import requests

from dashboard.core import clock
from dashboard.monitoring.assumptions.retries import RetryCounts
from dashboard.monitoring.assumptions.summary import ListSummary
from dashboard.monitoring.assumptions.survey import EndpointSurvey, FilterTrial, Survey, safe_endpoint_name
from dashboard.providers import messages
from dashboard.providers.errors import ProviderError, Rejected
from dashboard.providers.failures import provider_time
from dashboard.providers.profile import Capability, Profile
from dashboard.providers.protocol import Provider
from dashboard.providers.values import (
    UNFINISHED,
    DeliveryStatus,
    EndpointStatus,
    ListedDelivery,
    RemoteDelivery,
    RemoteEndpoint,
    Unreadable,
)

LEAST_SECONDS_AN_ENDPOINT = 5
WHOLE_LIST_SHARE = 0.75
"""Of an endpoint's time. The rest is for its filters."""
FILTERED_ROWS = 2000
EVENT_TYPES_TRIED = 3
LOOKED_UP = 3
NEW = timedelta(minutes=1)
"""A delivery this new may have been created after a list was put together."""


@dataclass(frozen=True)
class ListFilter:
    status: DeliveryStatus | None = None
    event_type: str | None = None

    def mismatches(self, rows: list[RemoteDelivery]) -> set[str]:
        """The ids of the rows that it should have left out."""
        return {
            row.id
            for row in rows
            if self.status not in (None, row.status) or self.event_type not in (None, row.event_type)
        }


class SurveyReader:
    def __init__(self, provider: Provider, known_ids: Callable[[str], list[str]], seconds: float) -> None:
        """`known_ids` gives some of an endpoint's deliveries from the mirror, oldest first."""
        self.provider = provider
        self.known_ids = known_ids
        self.ends_at = time.monotonic() + seconds
        self.survey = Survey(numbered=provider.schema.sequence_field is not None)
        self._reply = requests.Response()
        provider.http.session.hooks["response"].append(self._keep_reply)

    def read(self) -> Survey:
        """Raises if the endpoints cannot be listed. Any later failure is one of the survey's problems."""
        self._read_endpoints()
        if Capability.HISTORY not in self.provider.profile.capabilities:
            return self.survey
        endpoints = sorted(self.survey.endpoints, key=lambda each: each.status is not EndpointStatus.ACTIVE)
        for done, endpoint in enumerate(endpoints):
            if (left := self.ends_at - time.monotonic()) <= 0:
                break
            share = min(max(left / (len(endpoints) - done), LEAST_SECONDS_AN_ENDPOINT), left)
            try:
                self._read_deliveries(endpoint, share)
            except ProviderError as error:
                self.survey.problems.append(
                    f"{safe_endpoint_name(endpoint)}: {explain(self.provider.profile, error)}"
                )
        return self.survey

    def _keep_reply(self, reply: requests.Response, **options: Any) -> None:
        self._reply = reply

    def _read_endpoints(self) -> None:
        self.provider.check()
        listing, schema, survey = self.provider.raw_endpoints(), self.provider.schema, self.survey
        survey.beside_endpoints = listing.beside
        for raw in listing.rows:
            row = self.provider.read_endpoint(raw)
            self._note(raw, row, schema.endpoint_fields)
            if isinstance(row, RemoteEndpoint):
                survey.endpoints.append(row)
                if row.status is EndpointStatus.UNKNOWN:
                    survey.unknown_endpoint_states.add_all([raw[schema.status_field]])

    def _note(self, raw: Any, row: object, fields: frozenset[str]) -> None:
        self.survey.rows += 1
        if isinstance(raw, dict):
            self.survey.unknown_fields.add_all(raw.keys() - fields)
        if isinstance(row, Unreadable):
            self.survey.unreadable += 1
            self.survey.unreadable_fields.add_all({row.field_name} & fields)

    def _read_deliveries(self, endpoint: RemoteEndpoint, seconds: float) -> None:
        started_at, cost = time.monotonic(), self.provider.http.cost
        unseen = dict.fromkeys(self.known_ids(endpoint.id))
        rows = self.provider.list_deliveries(endpoint.id)
        bytes_before, encoding = cost.bytes, self._reply.headers.get("Content-Encoding", "identity")
        read_at = provider_time(self._reply) or clock.now()
        summary = ListSummary(read_at, encoding != "identity", RetryCounts(self.provider.profile.retries))
        self.survey.lists.append(found := EndpointSurvey(endpoint, summary))
        for listed in rows:
            unseen.pop(listed.id, None)
            self._add(summary, listed)
            summary.wire_bytes = cost.bytes - bytes_before
            if time.monotonic() > started_at + seconds * WHOLE_LIST_SHARE:
                break
        else:
            summary.complete = True
            self._look_up(found, list(unseen))
        del rows  # Hangs up on a list that was not finished.
        self._try_filters(found, until=started_at + seconds)

    def _add(self, summary: ListSummary, listed: ListedDelivery) -> None:
        raw: Any = listed.raw
        row, schema = self.provider.read_delivery(listed), self.provider.schema
        self._note(raw, row, schema.delivery_fields)
        summary.rows += 1
        if isinstance(raw, dict) and isinstance(number := raw.get(schema.sequence_field), int):
            summary.numbers.add(number)
        if isinstance(row, RemoteDelivery):
            summary.add(row)
            if row.status is DeliveryStatus.UNKNOWN:
                self.survey.unknown_delivery_states.add_all([raw[schema.status_field]])

    def _look_up(self, found: EndpointSurvey, missing: list[str]) -> None:
        """Tells a list that is capped from a history that is pruned, by the oldest and newest that it lacks."""
        for delivery_id in dict.fromkeys(missing[:LOOKED_UP] + missing[-LOOKED_UP:]):
            (found.unlisted if self._fetch(delivery_id) else found.dropped).add(delivery_id)

    def _fetch(self, delivery_id: str) -> RemoteDelivery | Unreadable | None:
        try:
            return self.provider.get_delivery(delivery_id)
        except Rejected as error:
            if error.status != 404:
                raise
        return None

    def _try_filters(self, found: EndpointSurvey, until: float) -> None:
        # Delivered shows that the filter works when nothing is unfinished.
        for status in (*UNFINISHED, DeliveryStatus.DELIVERED):
            if trial := self._try(
                found, found.summary.by_status[status].rows, until, ListFilter(status=status)
            ):
                found.status_trials[self.provider.status_filter(status)] = trial
        for event_type in found.summary.rarest_types(EVENT_TYPES_TRIED):
            if trial := self._try(
                found, found.summary.by_type[event_type].rows, until, ListFilter(event_type=event_type)
            ):
                found.type_trials.append(trial)
        dead = found.summary.by_status[DeliveryStatus.DEAD_LETTER].rows
        untried = dead and not self.survey.dead_letter_filter
        if untried and (
            trial := self._try(found, dead, until, ListFilter(status=DeliveryStatus.DEAD_LETTER))
        ):
            self.survey.dead_letter_filter = self.provider.status_filter(DeliveryStatus.DEAD_LETTER), trial

    def _try(
        self, found: EndpointSurvey, expected: Collection[RemoteDelivery], until: float, only: ListFilter
    ) -> FilterTrial | None:
        """Tries one filter, or returns None if time ran out. A row may change, so a second read confirms a fault."""
        if time.monotonic() > until:
            return None
        try:
            rows, complete = self._filtered(found, until, only)
        except Rejected as error:
            if error.status not in (400, 422):
                raise
            return FilterTrial(refused=True)
        mismatches = only.mismatches(rows)
        trial = FilterTrial(matching=len(rows) - len(mismatches))
        if mismatches:
            trial.mismatches = len(mismatches & only.mismatches(self._filtered(found, until, only)[0]))
        if complete:
            listed = {row.id for row in rows}
            absent = islice((row for row in expected if row.id not in listed), LOOKED_UP)
            trial.omits = any(self._is_unchanged(row) for row in absent)
        if (summary := found.summary).complete:
            old = (row for row in rows if row.created_at < summary.read_at - NEW)
            found.unlisted.update(row.id for row in old if summary.lies_outside(row))
        return trial

    def _filtered(
        self, found: EndpointSurvey, until: float, only: ListFilter
    ) -> tuple[list[RemoteDelivery], bool]:
        """The first rows, and whether that was all of them."""
        rows = []
        listing = self.provider.list_deliveries(
            found.endpoint.id, status=only.status, event_type=only.event_type
        )
        for count, listed in enumerate(listing, 1):
            if isinstance(row := self.provider.read_delivery(listed), RemoteDelivery):
                rows.append(row)
            if count == FILTERED_ROWS or time.monotonic() > until:
                return rows, False
        return rows, True

    def _is_unchanged(self, row: RemoteDelivery) -> bool:
        now = self._fetch(row.id)
        return isinstance(now, RemoteDelivery) and now.digest == row.digest


def explain(profile: Profile, error: ProviderError) -> str:
    """The error, without a refusal's own text, which may quote anything that the provider was sent."""
    if isinstance(error, Rejected) and error.status != 403:
        return str(messages.with_code(messages.refused(profile.label, error.status), error.code))
    return str(error)
