"""The rows that the API, the exports and `--json` share."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Any, Self, TypedDict

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from dashboard.core.messages import Message
from dashboard.entrypoints.web.formats import shown_url
from dashboard.mirror.deliveries import chain_rows
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery, error_wording
from dashboard.mirror.deliveries.timeline import TimelineItem, TimelineMark
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events import queries as captures
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.events.matching.values import MatchStatus, Strength
from dashboard.mirror.payments.dead_letters import facts_of_matches
from dashboard.mirror.payments.money import EventFacts, decimal_string
from dashboard.providers.values import DeliveryStatus, EndpointStatus

ResourceId = Annotated[
    str | None, Field(description="The business id, such as a withdrawal's. Null if it is not known.")
]
Amount = Annotated[
    str | None, Field(description="A decimal string, from the payload. A settlement's is its gross.")
]
AssetSymbol = Annotated[str | None, Field(description="A symbol, such as `USDT`. Null if it is not known.")]
Worded = Annotated[str, BeforeValidator(lambda text: str(text) if isinstance(text, Message) else text)]
Fields = dict[str, Any]
"""A shape's values by their names in Python, for a file that is too long to validate row by row."""


class PaymentFields(TypedDict):
    resource_id: str | None
    amount: str | None
    asset: str | None


def payment_fields(facts: EventFacts | None) -> PaymentFields:
    if facts is None:
        return PaymentFields(resource_id=None, amount=None, asset=None)
    amount = None if facts.amount is None else decimal_string(facts.amount)
    return PaymentFields(resource_id=facts.resource_id, amount=amount, asset=facts.asset.symbol)


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")

    @classmethod
    def of(cls, source: object, /, **given: object) -> Self:
        """Each field that is not given is the attribute of that name."""
        return cls(
            **{name: getattr(source, name) for name in cls.model_fields.keys() - given.keys()}, **given
        )

    def wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


class Removed(Shape):
    removed: str = Field(description="Its name.")


class EndpointRow(Shape):
    id: str
    connection: str
    url: str | None
    status: EndpointStatus
    created_at: datetime
    name: str | None
    owner: str | None
    runbook_url: str | None

    @classmethod
    def from_endpoint(cls, endpoint: Endpoint) -> Self:
        return cls(
            id=endpoint.provider_id,
            connection=endpoint.connection.name,
            url=shown_url(endpoint) or None,
            status=endpoint.status,
            created_at=endpoint.created_at,
            name=endpoint.name or None,
            owner=endpoint.owner or None,
            runbook_url=endpoint.runbook_url or None,
        )


class DeliveryRow(Shape):
    id: str
    connection: str
    endpoint_id: str
    event_type: str | None
    status: DeliveryStatus
    attempt_count: int
    last_error: str | None
    created_at: datetime
    last_attempt_at: datetime | None
    next_attempt_at: datetime | None
    redelivered_from_id: str | None

    @classmethod
    def from_delivery(cls, delivery: Delivery) -> "DeliveryRow":
        return DeliveryRow(
            id=delivery.provider_id,
            connection=delivery.endpoint.connection.name,
            endpoint_id=delivery.endpoint.provider_id,
            event_type=delivery.event_type or None,
            status=delivery.status,
            attempt_count=delivery.attempt_count,
            last_error=delivery.error.text if delivery.error else None,
            created_at=delivery.created_at,
            last_attempt_at=delivery.last_attempt_at,
            next_attempt_at=delivery.next_attempt_at,
            redelivered_from_id=delivery.redelivered_from,
        )


class TimelineStep(Shape):
    mark: TimelineMark
    first: int = Field(description="The number of the first attempt that the step covers.")
    last: int
    at: datetime | None
    until: datetime | None = Field(description="The end of an estimate that starts at `at`.")
    error: str | None

    @classmethod
    def from_step(cls, step: TimelineItem) -> Self:
        return cls.model_validate(step, from_attributes=True)


class DeliveryDetail(DeliveryRow):
    timeline: list[TimelineStep]
    warnings: list[str] = Field(
        default=[],
        exclude_if=lambda warnings: not warnings,
        description="Present if its connection is archived.",
    )


class DeadLetterRow(Shape):
    id: str = Field(
        description="The chain's first delivery, or the id of an event that a suspension threw away."
    )
    connection: str
    endpoint_id: str
    event_type: str | None
    state: ChainState
    last_error: str | None
    cause: str | None
    created_at: datetime
    redeliveries: int
    match: Strength = Field(description="How surely it is linked to a captured event.")
    match_problem: MatchStatus | None = Field(description="Why `match` is `none`.")
    resource_id: ResourceId
    amount: Amount
    asset: AssetSymbol

    @classmethod
    def from_chains(cls, chains: Iterable[Chain], *, reads_payloads: bool) -> Iterator[Self]:
        keys = (chain.id for chain in chains)
        return map(cls.model_validate, cls.fields_of(keys, reads_payloads=reads_payloads))

    @staticmethod
    def fields_of(chain_keys: Iterable[int], *, reads_payloads: bool) -> Iterator[Fields]:
        captured = captures.ever_captured()
        for batch in chain_rows.in_batches(chain_keys):
            found = matches.for_deliveries(
                [chain.latest_id for chain in batch if chain.connection in captured]
            )
            facts = facts_of_matches(found) if reads_payloads else {}
            for chain in batch:
                match = (
                    found[chain.latest_id].status if chain.connection in captured else MatchStatus.NOT_COVERED
                )
                yield {
                    "id": chain.public_id,
                    "connection": chain.connection,
                    "endpoint_id": chain.endpoint,
                    "event_type": chain.event_type or None,
                    "state": chain.state,
                    "last_error": chain.cause and error_wording(chain.error or "", chain.cause),
                    "cause": chain.cause,
                    "created_at": chain.occurred_at,
                    "redeliveries": chain.redeliveries,
                    "match": match.strength,
                    "match_problem": match if match.strength is Strength.NONE else None,
                    **payment_fields(facts.get(chain.latest_id)),
                }
