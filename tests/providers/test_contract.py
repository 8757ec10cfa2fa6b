"""What every provider must do, through its real client against its simulated server."""

from datetime import timedelta

import pytest

from dashboard.mirror.connections.clients import check_credentials, provider_for
from dashboard.providers.delivery_errors import NetworkFailure
from dashboard.providers.errors import NotDone, Rejected, SignInRefused, Unanswered
from dashboard.providers.pasted import ids_within, pasted_ids
from dashboard.providers.profile import Capability
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.signatures import Unverified
from dashboard.settings import load
from dashboard.simulator import Fault
from tests.providers.pigeon.client import Pigeon
from tests.support.mirror import calls

URL = "https://shop.example.com/hooks"


@pytest.fixture(params=[*PROVIDERS, "pigeon"])
def name(request):
    return request.param


@pytest.fixture
def connection_settings(name, sim, pigeon, connection_settings):
    ari = {"ari_base_url": sim.url, "ari_subscription_key": sim.ari.subscription_key}
    return {"ishtaran": connection_settings, "ari": ari, "pigeon": pigeon.settings}[name]


@pytest.fixture
def provider(mirror):
    with provider_for(mirror.connection) as client:
        yield client


@pytest.fixture
def remote(sim, pigeon, name):
    return pigeon if name == "pigeon" else getattr(sim, name)


@pytest.fixture
def issued(provider):
    return provider.register(URL, provider.profile.event_types, "key-1")


@pytest.fixture
def send(sim, remote, issued):
    """Has an event sent, and gives the request that arrived."""
    [receiver] = sim.world.receivers.values()

    def emit():
        remote.emit()
        sim.settle()
        request = receiver.received[-1]
        return {name.lower(): value for name, value in request.headers.items()}, request.body

    return emit


def test_a_registered_endpoint_is_listed_as_active(sim, provider, issued):
    provider.check()
    [endpoint] = provider.list_endpoints()

    assert (endpoint.id, endpoint.url, endpoint.status) == (issued.endpoint_id, URL, "active")
    assert endpoint.event_types == (list(provider.profile.event_types) or None)
    assert issued.issued_at == sim.clock.now().replace(microsecond=0)
    assert issued.secret not in repr(issued)


def test_trying_credentials_gives_the_ids_that_they_list(name, provider, issued):
    assert check_credentials(name, provider.credentials) == {issued.endpoint_id}


def test_its_events_verify_only_unchanged_and_in_time(sim, provider, issued, send):
    (headers, body), scheme, now = send(), provider.scheme, sim.clock.now()

    for moment in (now + timedelta(seconds=scheme.oldest), now - timedelta(seconds=scheme.newest)):
        assert scheme.verify([issued.secret], headers, body, moment) == now.replace(microsecond=0)
    for attempt in (
        (headers, body + b" ", now),
        ({}, body, now),
        (headers, body, now + timedelta(seconds=scheme.oldest + 1)),
        (headers, body, now - timedelta(seconds=scheme.newest + 1)),
    ):
        with pytest.raises(Unverified):
            scheme.verify([issued.secret], *attempt)


def test_a_body_signed_afresh_has_the_headers_that_the_provider_sends(sim, provider, issued, send):
    sent, body = send()
    label = provider.read_label(sent, body)

    ours = provider.sign(
        body, issued.secret, sim.clock.now(), delivery_id=label.id, correlation_id=label.correlation_id
    )

    theirs = {name: value for name, value in sent.items() if name.startswith("x-")}
    assert {name.lower(): value for name, value in ours.items() if name.startswith("X-")} == theirs


def test_a_retry_keeps_its_id_and_another_event_has_its_own(sim, provider, send):
    [receiver] = sim.world.receivers.values()
    receiver.fail(503)
    first = provider.read_label(*send())
    receiver.mend()
    sim.advance(40)
    retry = receiver.received[-1]

    assert len(receiver.received) == 2
    assert (
        provider.read_label({name.lower(): value for name, value in retry.headers.items()}, retry.body)
        == first
    )
    assert provider.read_label(*send()).id != first.id


def test_rotation_replaces_the_secret_at_once(sim, provider, issued, send):
    rotated = provider.rotate_secret(issued.endpoint_id)
    request = (*send(), sim.clock.now())

    assert rotated.endpoint_id == issued.endpoint_id
    provider.scheme.verify([rotated.secret], *request)
    with pytest.raises(Unverified):
        provider.scheme.verify([issued.secret], *request)


def test_a_call_that_may_have_been_carried_out_is_never_sent_again(sim, provider, issued):
    spoilers = (Fault.LOST, Fault.ERROR_AFTER, Fault.CUT, Fault.HTML, Fault.REDIRECT)
    for fault in spoilers:
        sim.faults.add(fault, path="rotate-secret")
        with pytest.raises(Unanswered):
            provider.rotate_secret(issued.endpoint_id)

    assert len(calls(sim, "rotate-secret")) == len(spoilers)


def test_reads_and_rate_limited_calls_are_retried(sim, provider, issued):
    sim.faults.add(Fault.ERROR, path="webhook", method="GET")
    sim.faults.add(Fault.RATE_LIMIT, path="rotate-secret")

    assert len(list(provider.list_endpoints())) == 1
    assert provider.rotate_secret(issued.endpoint_id).secret != issued.secret


def test_a_refusal_is_provably_not_done(provider):
    with pytest.raises(Rejected, match="400"):
        provider.register("https://10.0.0.1/hooks", provider.profile.event_types, "key-2")

    assert list(provider.list_endpoints()) == []


def test_wrong_credentials_are_named(provider, remote):
    remote.password = remote.subscription_key = "changed"

    with pytest.raises(SignInRefused, match=f"{provider.profile.label} refused") as raised:
        provider.check()

    assert raised.value.message.code != "verbatim"


def test_its_own_settings_describe_a_connection(name, provider, tmp_path):
    environment = {
        each: getattr(provider.credentials, part) for part, each in provider.profile.variables.items()
    }

    assert load(environment, tmp_path / ".env").connections == {name: provider.credentials}


with_history = pytest.mark.parametrize(
    "name",
    [
        name
        for name, each in {**PROVIDERS, "pigeon": Pigeon}.items()
        if "history" in each.profile.capabilities
    ],
)


@pytest.fixture
def fail_one(sim, provider, remote, issued):
    """Has an event sent to a failing receiver, and gives a function that reads its delivery."""

    def emit(mode):
        [receiver] = sim.world.receivers.values()
        receiver.fail(mode)
        [sent] = remote.emit()
        sim.settle()
        return lambda: provider.get_delivery(sent.id)

    return emit


@with_history
def test_its_ids_have_the_shape_that_it_declares(provider, fail_one):
    ids, id = provider.profile.ids, fail_one(503)().id

    assert pasted_ids(f'"{id}",') == ids_within(f"GET /deliveries/{id}?x=1") == [id]
    assert ids.is_whole(id)
    assert ids.matches(id, id)
    assert ids.is_short(ids.shorten(id))
    assert not ids.is_short(id[:-1])
    assert ids.is_damaged(id[:-1])


@with_history
@pytest.mark.parametrize(
    ("mode", "failure"), [(503, 503), ("timeout", NetworkFailure.TIMEOUT), ("dns", NetworkFailure.DNS)]
)
def test_it_recognises_its_own_error_texts(provider, fail_one, mode, failure):
    assert provider.profile.read_error(fail_one(mode)().last_error) == failure


@with_history
def test_it_gives_up_when_its_schedule_says(sim, provider, fail_one):
    schedule, read = provider.profile.retries, fail_one(503)
    shortest, longest = schedule.time_between(1, schedule.max_attempts)

    sim.advance(schedule.span.total_seconds())

    delivery = read()
    assert (delivery.status, delivery.attempt_count) == ("dead_letter", schedule.max_attempts)
    assert shortest <= delivery.last_attempt_at - delivery.created_at <= longest <= schedule.span


def test_it_does_what_it_declares_and_refuses_the_rest_without_a_call(sim, provider, remote, issued):
    can, endpoint_id = provider.profile.capabilities, issued.endpoint_id
    acts = {
        Capability.HISTORY: lambda: list(provider.list_deliveries(endpoint_id)),
        Capability.REDELIVER: lambda: provider.redeliver(dead_letter_id),
        Capability.REACTIVATE: lambda: provider.reactivate(endpoint_id),
        Capability.DEACTIVATE: lambda: provider.deactivate(endpoint_id),
    }
    dead_letter_id = (
        remote.add_delivery(remote.endpoint(endpoint_id)).id if Capability.REDELIVER in can else "x"
    )
    if Capability.REACTIVATE in can:
        remote.suspend(remote.webhook(endpoint_id))

    for capability, act in acts.items():
        before = len(sim.calls)
        if capability in can:
            act()
        else:
            with pytest.raises(NotDone, match="has no way to"):
                act()
        assert len(sim.calls) - before == (capability in can)
    assert next(provider.list_endpoints()).status == (
        "inactive" if Capability.DEACTIVATE in can else "active"
    )


@pytest.mark.parametrize("name", ["ari"])
def test_ari_registers_once_for_one_idempotency_key(provider, issued):
    assert provider.register(URL, provider.profile.event_types, "key-1") == issued
    assert len(list(provider.list_endpoints())) == 1


@pytest.mark.parametrize("name", ["ari"])
def test_ari_reads_a_list_that_is_the_one_array_in_an_object(provider, remote, issued):
    remote.list_under = "data"

    assert [endpoint.id for endpoint in provider.check()] == [issued.endpoint_id]


@pytest.mark.parametrize("name", ["ari"])
def test_ari_names_a_missing_scope(provider, remote):
    remote.can_manage = False

    with pytest.raises(NotDone, match=r"lacks the scope webhooks\.manage"):
        provider.check()
