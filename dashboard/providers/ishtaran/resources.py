"""The things that Ishtaran's payloads name, and their statuses as its SDK numbers them."""

from collections.abc import Sequence

from dashboard.providers import payloads
from dashboard.providers.payloads import Field
from dashboard.providers.values import Resource, ResourceState
from dashboard.providers.wire import is_id

STATUSES = {
    "transaction": (
        "created awaiting_funds funded reserved settled partially_refunded refunded frozen cancelled"
        " partially_settled"
    ),
    "payment intent": "pending partially_paid paid expired cancelled",
    "deposit": "detected confirming confirmed under_review reorg_detected rejected",
    "settlement": "pending executing completed failed",
    "refund": "requested approved executed rejected",
    "withdrawal": (
        "requested validating pending_approval approved rejected broadcasting broadcast_failed confirming"
        " completed cancelled"
    ),
}
KINDS = {kind.title().replace(" ", "") + "Id": kind for kind in STATUSES}


def named_by(fields: Sequence[Field]) -> list[Resource]:
    found = (Resource(KINDS[path], value) for path, value in fields if path in KINDS and is_id(value))
    return [resource for resource in dict.fromkeys(found) if resource.id != "null"]


def path_of(resource: Resource) -> str:
    return f"/v1/{resource.kind.replace(' ', '-')}s/{resource.id}"


def state_of(resource: Resource, body: bytes) -> ResourceState:
    names = {str(number): name for number, name in enumerate(STATUSES[resource.kind].split())}
    return ResourceState(names.get(payloads.top_level(body).get("status", "")), body)
