"""After a leak, the checklist names the ids in a receiver's log that the provider never issued."""

import io
from datetime import timedelta

import pytest

from dashboard.operations.rotation import forgeries
from dashboard.operations.rotation.models import Cutover
from dashboard.simulator import Fault

FORGED = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"
OTHER = "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d"


@pytest.fixture
def real(ish, shop):
    return ish.add_delivery(shop, status=2).id


@pytest.fixture
def leaked(real, checklist):
    return checklist.press("Rotate now", check=["store", "deploy"], reason="leaked")


def listed(page, verdict="never_issued"):
    return page.texts(f"#ids-{verdict} code")


def test_only_the_forged_id_is_named_in_any_format(leaked, real):
    for line in (
        "2026-09-10T12:00:00Z req={other} X-Webhook-Delivery-Id: {id}",
        '{{"requestId":"{other}","deliveryId":"{id}"}}',
        "\x1b[32mINFO\x1b[0m [{other}] accepted \x1b[1m{id}\x1b[0m for payment {other}",
        "{other},{id},200",
    ):
        log = "\r\n".join(line.format(id=each, other=OTHER) for each in (real.upper(), FORGED, FORGED))
        page = leaked.press("Check the log", log=log)

        assert page.texts("#ids-never_issued li") == [f"{FORGED} line 2"], line
        assert listed(page, "not_a_delivery") == [OTHER]
    assert "a forger can reuse a real one" in page.text


def test_an_id_that_is_not_in_the_providers_format_is_named(leaked):
    log = "X-Webhook-Delivery-Id: evil-1\nwebhook_delivery_id=null\nwebhook_delivery_id= status=401"

    assert listed(leaked.press("Check the log", log=log)) == ["evil-1"]


def test_a_stale_mirror_and_captures_id_accuse_nobody(leaked, ish, shop, mirror):
    at_capture = ish.add_delivery(ish.add_endpoint("https://hookwatch.example.com/hooks/abc"), status=2)
    mirror.sync()
    unsynced = ish.add_delivery(shop, status=2)

    page = leaked.press("Check the log", log=f"{at_capture.id}\n{unsynced.id}\n{shop.id}")

    assert "issued every delivery id" in page.text
    assert "2 ids belong to real deliveries" in page.text


def test_with_no_answer_from_the_provider_nothing_is_accused_or_cleared(leaked, sim, real):
    sim.faults.add(Fault.ERROR, path="webhook-deliveries", method="GET", status=403)

    page = leaked.press("Check the log", log=f"{real}\n{FORGED}")

    assert (listed(page), listed(page, "not_asked")) == ([], [FORGED])
    assert "cannot tell" in page.text


def test_an_id_from_before_the_known_history_is_not_accused(leaked, sim, mirror, shop):
    mirror.endpoint(shop).created_at -= timedelta(days=90)
    now = sim.clock.now()
    log = f"{now - timedelta(days=60):%F} delivery {OTHER}\n{now + timedelta(days=3):%F} delivery {FORGED}"

    page = leaked.press("Check the log", log=log)

    assert (listed(page), listed(page, "maybe_aged")) == ([FORGED], [OTHER])


def test_a_file_is_read_and_neither_kept_nor_shown_to_viewers(leaked, mirror, viewer):
    upload = io.BytesIO(f"password=hunter2 delivery_id={FORGED}".encode("utf-16"))

    assert listed(leaked.press("Check the log", file=(upload, "app.log"))) == [FORGED]
    assert "hunter2" not in str(mirror.all(Cutover)[0].log_review)
    assert FORGED not in viewer.get(leaked.url).html


def test_a_log_with_no_ids_or_over_the_limit_is_refused(leaked):
    refused = leaked.press("Check the log", log="password=hunter2")
    assert "No id was found" in refused.text
    assert "hunter2" not in refused.html

    too_long = io.BytesIO(b"x" * (forgeries.MAX_LOG_MB * 2**20 + 1))
    assert "larger than 10 MB" in leaked.press("Check the log", file=(too_long, "app.log")).text
