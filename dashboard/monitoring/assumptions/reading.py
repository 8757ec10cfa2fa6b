"""Reads a provider's lists for a check. It only reads, and stops when its time is up."""

import time
from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

import requests

from dashboard.core import clock
from dashboard.monitoring.assumptions.summary import ListSummary
from dashboard.monitoring.assumptions.survey import EndpointSurvey, FilterTrial, Survey, name_of
from dashboard.providers.errors import ProviderError, Rejected
from dashboard.providers.failures import provider_time, with_code
from dashboard.providers.protocol import Capability, Provider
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


class Surveyor:
    def __init__(self, provider: Provider, known_ids: Callable[[str], list[str]], seconds: float) -> None:
        """`known_ids` gives some of an endpoint's deliveries from the mirror, oldest first."""
        self.provider = provider
        self.known_ids = known_ids
        self.ends_at = time.monotonic() + seconds
        self.survey = Survey()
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
                self.survey.problems.append(f"{name_of(endpoint)}: {explain(error)}")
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
                    survey.unknown_endpoint_states.note([raw[schema.status_field]])

    def _note(self, raw: Any, row: object, fields: frozenset[str]) -> None:
        self.survey.rows += 1
        if isinstance(raw, dict):
            self.survey.unknown_fields.note(raw.keys() - fields)
        if isinstance(row, Unreadable):
            self.survey.unreadable += 1
            self.survey.unreadable_fields.note({row.problem.partition(":")[0]} & fields)

    def _read_deliveries(self, endpoint: RemoteEndpoint, seconds: float) -> None:
        started_at, cost = time.monotonic(), self.provider.http.cost
        unseen = dict.fromkeys(self.known_ids(endpoint.id))
        rows = self.provider.list_deliveries(endpoint.id)
        bytes_before, encoding = cost.bytes, self._reply.headers.get("Content-Encoding", "identity")
        summary = ListSummary(provider_time(self._reply) or clock.now(), compressed=encoding != "identity")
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
                self.survey.unknown_delivery_states.note([raw[schema.status_field]])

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
            if trial := self._try(found, found.summary.by_status[status].rows, until, status=status):
                found.status_trials[status.title()] = trial
        for event_type in found.summary.rarest_types(EVENT_TYPES_TRIED):
            if trial := self._try(
                found, found.summary.by_type[event_type].rows, until, event_type=event_type
            ):
                found.type_trials.append(trial)
        dead = found.summary.by_status[DeliveryStatus.DEAD_LETTER].rows
        if dead and not self.survey.dead_letter_filter:
            self.survey.dead_letter_filter = self._try(found, dead, until, status=DeliveryStatus.DEAD_LETTER)

    def _try(
        self, found: EndpointSurvey, expected: Collection[RemoteDelivery], until: float, **filters: Any
    ) -> FilterTrial | None:
        """A delivery may change between two reads, so each fault is confirmed by another. None if time ran out."""
        if time.monotonic() > until:
            return None
        try:
            rows, complete = self._filtered(found, until, filters)
        except Rejected as error:
            if error.status not in (400, 422):
                raise
            return FilterTrial(refused=True)
        strays = set(_strays(rows, filters))
        trial = FilterTrial(matching=len(rows) - len(strays))
        if strays:
            trial.strays = len(
                strays.intersection(_strays(self._filtered(found, until, filters)[0], filters))
            )
        if complete:
            listed = {row.id for row in rows}
            absent = islice((row for row in expected if row.id not in listed), LOOKED_UP)
            trial.omits = any(self._is_unchanged(row) for row in absent)
        if (summary := found.summary).complete:
            old = (row for row in rows if row.created_at < summary.read_at - NEW)
            found.unlisted.update(row.id for row in old if summary.lies_outside(row))
        return trial

    def _filtered(
        self, found: EndpointSurvey, until: float, filters: dict[str, Any]
    ) -> tuple[list[RemoteDelivery], bool]:
        """The first rows, and whether that was all of them."""
        rows = []
        for count, listed in enumerate(self.provider.list_deliveries(found.endpoint.id, **filters), 1):
            if isinstance(row := self.provider.read_delivery(listed), RemoteDelivery):
                rows.append(row)
            if count == FILTERED_ROWS or time.monotonic() > until:
                return rows, False
        return rows, True

    def _is_unchanged(self, row: RemoteDelivery) -> bool:
        now = self._fetch(row.id)
        return isinstance(now, RemoteDelivery) and now.digest == row.digest


def explain(error: ProviderError) -> str:
    """A refusal's own text quotes the provider, which may quote anything that it was sent."""
    if isinstance(error, Rejected) and error.status != 403:
        return with_code(f"The provider refused the call ({error.status}).", error.code)
    return str(error)


def _strays(rows: list[RemoteDelivery], filters: dict[str, Any]) -> Iterator[str]:
    return (row.id for row in rows if any(getattr(row, name) != value for name, value in filters.items()))
