"""Ishtaran's JSON, and how it becomes our values. Fields that we do not know are ignored."""

from collections.abc import Iterable
from hashlib import blake2b
from operator import itemgetter
from typing import Annotated, Any, NotRequired

from pydantic import BeforeValidator, Field, StringConstraints, TypeAdapter
from pydantic_core import to_json
from typing_extensions import TypedDict

from dashboard.core.text import clip, one_line
from dashboard.providers.ishtaran.profile import PROFILE
from dashboard.providers.values import (
    MAX_ERROR,
    MAX_EVENT_TYPE,
    MAX_URL,
    DeliveryStatus,
    EndpointStatus,
    ListedDelivery,
    RemoteDelivery,
    RemoteEndpoint,
    Unreadable,
)
from dashboard.providers.wire import ID_PATTERN, Moment, Secret, read_row

MAX_SYMBOL = 20
ENDPOINT_STATUSES = {"0": EndpointStatus.ACTIVE, "1": EndpointStatus.INACTIVE}
DELIVERY_STATUSES = {
    "0": DeliveryStatus.PENDING,
    "1": DeliveryStatus.DELIVERING,
    "2": DeliveryStatus.DELIVERED,
    "3": DeliveryStatus.RETRYING,
    "4": DeliveryStatus.DEAD_LETTER,
    "5": DeliveryStatus.CANCELLED,
}

Id = Annotated[str, StringConstraints(pattern=ID_PATTERN, to_lower=True)]
Count = Annotated[int, Field(ge=0, le=10_000)]
Unset = Annotated[None, BeforeValidator(lambda value: None if str(value).startswith("0001-01-01") else value)]
"""How .NET writes a time that was never set."""
MomentIfAny = Annotated[Moment | Unset | None, Field(union_mode="left_to_right")]


class SignIn(TypedDict):
    success: bool
    accessToken: NotRequired[Annotated[str, StringConstraints(pattern=r"^[!-~]*$")] | None]
    refreshToken: NotRequired[str | None]
    expiresAt: NotRequired[Any]
    errorCode: NotRequired[Any]


class AssetJson(TypedDict):
    assetId: Id
    symbol: Annotated[str, StringConstraints(min_length=1)]


class AssetNetworkJson(TypedDict):
    assetNetworkId: Id
    assetId: Id


class EndpointJson(TypedDict):
    webhookEndpointId: Id
    url: NotRequired[str | None]
    status: Any
    createdAt: Moment


class DeliveryJson(TypedDict):
    webhookDeliveryId: Id
    webhookEndpointId: Id
    eventType: NotRequired[str | None]
    status: Any
    attemptCount: Count
    maxAttempts: NotRequired[Count | None]
    nextAttemptAt: NotRequired[MomentIfAny]
    lastAttemptAt: NotRequired[MomentIfAny]
    lastError: NotRequired[str | None]
    redeliveredFromId: NotRequired[Id | None]
    createdAt: Moment


class Issued(TypedDict):
    webhookEndpointId: Id
    secret: Secret


class Redelivered(TypedDict):
    webhookDeliveryId: Id


SIGN_IN = TypeAdapter(SignIn)
ISSUED = TypeAdapter(Issued)
REDELIVERED = TypeAdapter(Redelivered)
_ASSET = TypeAdapter(AssetJson)
_ASSET_NETWORK = TypeAdapter(AssetNetworkJson)
_ENDPOINT = TypeAdapter(EndpointJson)
_DELIVERY = TypeAdapter(DeliveryJson).validator
_FIELDS = tuple(DeliveryJson.__annotations__)
_pick_fields = itemgetter(*_FIELDS)


def endpoint(raw: Any) -> RemoteEndpoint:
    row = _ENDPOINT.validate_python(raw)
    return RemoteEndpoint(
        id=row["webhookEndpointId"],
        url=clip(row.get("url") or "", MAX_URL),
        status=ENDPOINT_STATUSES.get(str(row["status"]), EndpointStatus.UNKNOWN),
        created_at=row["createdAt"],
    )


def listed(raw: Any) -> ListedDelivery:
    try:
        fields = _pick_fields(raw)
    except (KeyError, TypeError):
        fields = [*map(raw.get, _FIELDS)] if isinstance(raw, dict) else [""]
    digest = int.from_bytes(blake2b(to_json(fields), digest_size=8).digest(), signed=True)
    return ListedDelivery(str(fields[0]).lower(), digest, raw)


def delivery(raw: Any, digest: int) -> RemoteDelivery:
    row = _DELIVERY.validate_python(raw)
    error = row.get("lastError")
    return RemoteDelivery(
        row["webhookDeliveryId"],
        row["webhookEndpointId"],
        clip(row.get("eventType") or "", MAX_EVENT_TYPE),
        DELIVERY_STATUSES.get(str(row["status"]), DeliveryStatus.UNKNOWN),
        row["attemptCount"],
        row.get("maxAttempts") or PROFILE.retries.max_attempts,
        row["createdAt"],
        row.get("lastAttemptAt"),
        row.get("nextAttemptAt"),
        clip(error, MAX_ERROR) if error else None,
        row.get("redeliveredFromId"),
        digest,
    )


def asset_symbols(asset_networks: Iterable[Any], assets: Iterable[Any]) -> dict[str, str]:
    """Symbols by `assetNetworkId`. A row that cannot be read costs only its own symbol."""
    symbols = {
        asset["assetId"]: clip(one_line(asset["symbol"]), MAX_SYMBOL)
        for raw in assets
        if not isinstance(asset := read_row(_ASSET.validate_python, raw), Unreadable)
    }
    return {
        pair["assetNetworkId"]: symbol
        for raw in asset_networks
        if not isinstance(pair := read_row(_ASSET_NETWORK.validate_python, raw), Unreadable)
        and (symbol := symbols.get(pair["assetId"]))
    }
