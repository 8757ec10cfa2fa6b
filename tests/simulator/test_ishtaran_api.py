"""Ishtaran's routes, driven by its official SDK."""

import json
import re
from datetime import datetime, timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime

import pytest
from ishtaran.error.errors import (
    AuthenticationError,
    AuthorizationError,
    ConflictError,
    NotFoundError,
    ValidationError,
)
from ishtaran.model.enums import WebhookDeliveryStatus

from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS


def listed(sdk, endpoint, **filters):
    return [row.webhook_delivery_id for row in sdk.webhook_endpoints.list_deliveries(endpoint.id, **filters)]


def test_a_wrong_password_is_refused_in_either_way(sdk, ish):
    with pytest.raises(AuthenticationError):
        sdk.auth.login(ish.email, "wrong")
    ish.refuse_with_200 = True
    result = sdk.auth.login(ish.email, "wrong")
    assert (result.success, result.access_token, result.error_code) == (False, None, "INVALID_CREDENTIALS")


def test_a_refresh_token_works_once(sdk, ish):
    first = sdk.auth.login(ish.email, ish.password)
    second = sdk.auth.refresh(first.refresh_token)
    assert sdk.organizations.get(ish.organization_id.upper()).organization_id == ish.organization_id
    with pytest.raises(AuthenticationError):
        sdk.auth.refresh(first.refresh_token)
    ish.revoke_refresh_tokens()
    with pytest.raises(AuthenticationError):
        sdk.auth.refresh(second.refresh_token)


@pytest.mark.parametrize("expire", [lambda sim: sim.advance(901), lambda sim: sim.ishtaran.expire_tokens()])
def test_an_expired_token_gets_an_empty_401(sim, ish, api, expire):
    expire(sim)
    reply = api("GET", f"/v1/organizations/{ish.organization_id}")
    assert (reply.status_code, reply.content) == (401, b"")


def test_only_webhook_routes_need_the_permission(sdk, ish):
    ish.can_manage = False
    assert sdk.organizations.get(ish.organization_id).status == "Active"
    with pytest.raises(AuthorizationError):
        sdk.webhook_endpoints.list(ish.organization_id)


def test_an_endpoint_is_created_rotated_and_deactivated(sdk, ish):
    created = sdk.webhook_endpoints.create(ish.organization_id, "https://app.example.com/hooks")
    [endpoint] = sdk.webhook_endpoints.list(ish.organization_id)
    assert (endpoint.url, endpoint.status.name) == ("https://app.example.com/hooks", "ACTIVE")
    assert sdk.webhook_endpoints.rotate_secret(created.webhook_endpoint_id).secret != created.secret

    [delivery] = ish.emit()
    sdk.webhook_endpoints.deactivate(created.webhook_endpoint_id)
    assert sdk.webhook_endpoints.get(created.webhook_endpoint_id).status.name == "INACTIVE"
    assert sdk.webhook_deliveries.get(delivery.id).status.name == "CANCELLED"
    assert ish.emit() == []


@pytest.mark.parametrize(
    "url", ["", "shop", "ftp://example.com", "https://example.com:x", "http://10.0.0.1", "http://[fe80::1]/"]
)
def test_a_malformed_or_private_url_is_refused(api, ish, url):
    reply = api("POST", f"/v1/organizations/{ish.organization_id}/webhook-endpoints", json={"url": url})
    assert (reply.status_code, reply.json()["code"], ish.endpoints()) == (400, "VALIDATION_ERROR", [])


def test_lists_filter_and_follow_changes(sdk, ish, endpoint):
    done = ish.add_delivery(endpoint, "deposit.confirmed", status=2)
    retrying = ish.add_delivery(endpoint, status=3)
    assert listed(sdk, endpoint) == [done.id, retrying.id]
    assert listed(sdk, endpoint, event_type="deposit.confirmed") == [done.id]
    assert listed(sdk, endpoint, status=WebhookDeliveryStatus.RETRYING) == [retrying.id]

    retrying.status, ish.newest_first, ish.gzip = 2, True, True
    assert listed(sdk, endpoint, status=WebhookDeliveryStatus.RETRYING) == []
    assert listed(sdk, endpoint, status=WebhookDeliveryStatus.DELIVERED) == [retrying.id, done.id]
    assert sdk.webhook_deliveries.get(retrying.id).status.name == "DELIVERED"


def test_the_sdks_dead_letter_filter_is_refused(sdk, endpoint):
    with pytest.raises(ValidationError):
        listed(sdk, endpoint, status=WebhookDeliveryStatus.DEAD_LETTER)


def test_a_hidden_row_is_neither_listed_nor_found(sdk, ish, endpoint):
    delivery = ish.add_delivery(endpoint)
    delivery.hidden = True
    assert listed(sdk, endpoint) == []
    with pytest.raises(NotFoundError):
        sdk.webhook_deliveries.get(delivery.id)


def test_overrides_reach_a_row_that_was_already_served(api, ish, endpoint):
    delivery = ish.add_delivery(endpoint)
    path = f"/v1/webhook-deliveries/{delivery.id}"
    before = api("GET", path).json()
    delivery.overrides["status"] = "many"
    assert api("GET", path).json() == before | {"status": "many"}
    delivery.overrides = {}
    assert api("GET", path).json() == before


def test_only_dead_letters_are_redelivered_and_twice_is_allowed(sim, sdk, ish, endpoint, receiver):
    dead = ish.add_delivery(endpoint)
    first, second = (sdk.webhook_deliveries.redeliver(dead.id).webhook_delivery_id for _ in range(2))
    row = sdk.webhook_deliveries.get(first)
    assert (row.redelivered_from_id, row.attempt_count, row.status.name) == (dead.id, 0, "PENDING")
    sim.settle()
    assert [request.delivery_id for request in receiver.received] == [first, second]
    assert receiver.received[0].body == receiver.received[1].body
    assert dead.status == 4
    with pytest.raises(ConflictError):
        sdk.webhook_deliveries.redeliver(first)


def test_times_are_written_as_dotnet_does_from_the_simulated_clock(sim, api, ish, endpoint):
    start = sim.clock.now().replace(microsecond=0) - timedelta(days=1)
    times = [start + timedelta(microseconds=micro) for micro in (0, 520000, 123456, 4000)]
    for created_at in times:
        ish.add_delivery(endpoint, created_at=created_at)
    sim.advance(600)
    reply = api("GET", f"/v1/webhook-endpoints/{endpoint.id}/deliveries")
    written = [row["createdAt"] for row in reply.json()]
    assert [text[19:] for text in written] == ["+00:00", ".52+00:00", ".1234561+00:00", ".004Z"]
    assert [datetime.fromisoformat(text) for text in written] == times
    assert parsedate_to_datetime(reply.headers["Date"]) == sim.clock.now().replace(microsecond=0)


def test_every_id_in_every_payload_leads_to_its_resource(sim, sdk, ish, endpoint, receiver):
    getters = {
        "TransactionId": sdk.transactions.get,
        "PaymentIntentId": sdk.deposits.get_payment_intent,
        "DepositId": sdk.deposits.get_deposit,
        "SettlementId": sdk.settlements.get,
        "RefundId": sdk.refunds.get,
        "WithdrawalId": sdk.withdrawals.get,
    }
    for event_type in EVENT_FIELDS:
        ish.emit(event_type)
    sim.settle()
    assert len(receiver.received) == 36
    for fields, request in zip(EVENT_FIELDS.values(), receiver.received, strict=True):
        payload = json.loads(request.body)
        assert tuple(payload) == fields
        for name in getters.keys() & payload.keys():
            attribute = re.sub("(?<=.)([A-Z])", r"_\1", name).lower()
            assert getattr(getters[name](payload[name]), attribute) == payload[name]


def test_a_resource_shows_the_latest_state_with_its_amount_intact(sim, sdk, ish, endpoint, receiver):
    amount = Decimal("1234.123456789012345678")
    ish.emit("transaction.reserved", TransactionId="t-1", Amount=amount)
    assert sdk.transactions.get("t-1").status.name == "RESERVED"
    ish.emit("settlement.executed", TransactionId="t-1")
    sim.settle()
    transaction = sdk.transactions.get("t-1")
    assert (transaction.status.name, transaction.settled_amount) == ("SETTLED", amount)
    settled = json.loads(receiver.received[1].body, parse_float=Decimal)
    assert settled["GrossAmount"] == settled["DistributableAmount"] + settled["PlatformFeeAmount"] == amount
