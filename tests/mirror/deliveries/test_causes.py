import pytest

from dashboard.mirror.deliveries import causes
from dashboard.mirror.deliveries.causes import describe
from dashboard.monitoring.health import cause_groups
from dashboard.providers.ishtaran.profile import PROFILE


def classify(error):
    return causes.classify(error, PROFILE)


@pytest.mark.parametrize(
    ("error", "key"),
    [
        ("Response status code does not indicate success: 503 (Service Unavailable).", "http-503"),
        ("O endpoint respondeu com HTTP 401. assinatura inválida", "http-401"),
        ("O código de status de resposta não indica êxito: 502 (Bad Gateway).", "http-502"),
        ("HTTP/1.1 500: upstream timed out", "http-500"),
        ("404 Not Found", "http-404"),
        ("Endpoint returned 429", "http-429"),
        ("StatusCode=InternalServerError", "http-500"),
        (
            "The request was canceled due to the configured HttpClient.Timeout of 300 seconds elapsing.",
            "timeout",
        ),
        ("Tempo limite da operação excedido", "timeout"),
        ("A task was canceled.", "timeout"),
        ("Name or service not known (shop.example.com:443)", "dns"),
        ("Este host não é conhecido.", "dns"),
        ("The SSL connection could not be established, see inner exception.", "tls"),
        ("The SSL connection could not be established. Connection reset by peer", "tls"),
        ("An error occurred while sending the request. The response ended prematurely.", "dropped"),
        ("An error occurred while sending the request. Connection refused", "refused"),
        ("Foi forçado o cancelamento de uma conexão existente pelo host remoto.", "dropped"),
        ("O certificado remoto é inválido", "tls"),
        ("Connection refused (ssl.example.com:443)", "refused"),
        ("CONEXÃO RECUSADA em https://dns.example.com:500/timeout", "refused"),
    ],
)
def test_known_wordings(error, key):
    assert classify(error) == key


def test_an_unrecognised_error_groups_with_its_ids_numbers_and_times_masked():
    first = "Falha no pedido 3f2504e0-4f89-41d3-9a0c-0305e82c3301 às 2026-09-10T12:34:56Z, tentativa 3"
    second = (
        "falha no pedido ABCDEFAB-0000-41d3-9a0c-0305e82c3301 às 2026-11-01T01:02:03.5+00:00,  tentativa 10"
    )

    assert classify(first) == classify(second) != classify("Falha no banco de dados")
    assert describe(classify(first), first).label == "Falha no pedido # às #, tentativa #"


def test_problems_group_by_endpoint_and_cause(mirror, sim, ish, shop, receiver):
    for number in range(3):
        ish.add_delivery(shop, "deposit.confirmed", last_error=f"HTTP 503 from node {number}")
    ish.redeliver(ish.add_delivery(shop, last_error="HTTP 503").id)
    sim.advance(1)
    receiver.fail("dns")
    ish.emit("refund.executed")
    sim.settle()
    mirror.sync()

    outage, dns = cause_groups.by_cause([mirror.endpoint(shop)])

    assert (outage.cause.label, outage.unresolved, outage.succeeded_since) == (
        "HTTP 503 Service Unavailable",
        3,
        True,
    )
    assert outage.event_types == {"deposit.confirmed": 3}
    assert (dns.cause.label, dns.retrying, dns.unresolved, dns.succeeded_since) == (
        "DNS failure",
        1,
        0,
        False,
    )


def test_a_401_points_at_a_rotation_only_if_there_just_was_one(mirror, sim, ish, shop, receiver):
    mirror.sync()
    mirror.endpoint(shop).secret_set_at = sim.clock.now()
    ish.rotate(shop)
    sim.advance(5)
    ish.emit("refund.executed")
    sim.settle()
    mirror.sync()
    assert "just been rotated" in cause_groups.by_cause([mirror.endpoint(shop)])[0].cause.remedy

    mirror.endpoint(shop).secret_set_at = None
    assert "rotated" not in cause_groups.by_cause([mirror.endpoint(shop)])[0].cause.remedy
