from datetime import timedelta

import pytest

from dashboard.core import clock
from dashboard.core.leases import wait_for_lease
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.deliveries import store
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.sync import absences, freshness
from dashboard.mirror.sync.reading import MOST_BY_ID, Reader
from dashboard.monitoring.alerts import evaluation
from dashboard.monitoring.alerts.models import Alert
from dashboard.providers.values import DeliveryStatus, RemoteDelivery
from dashboard.simulator import Fault
from tests.support.mirror import ACTOR
from tests.support.visitor import Script

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


def history(ish, endpoint, count, every=MINUTE, **fields):
    """The oldest first."""
    fields = {"status": 2} | fields
    return [
        ish.add_delivery(endpoint, created_at=clock.now() - (count - n) * every, **fields)
        for n in range(count)
    ]


def missing(mirror):
    return freshness.freshness_of(mirror.connection).missing


def vouched_for(mirror, rows):
    with wait_for_lease("test") as lease, provider_for(mirror.connection) as provider:
        listing = Reader(provider, mirror.endpoint(rows[0].endpoint), lease).listing(rows[0].event_type)
    return [listing.vouches_for(mirror.delivery(row)) for row in rows]


@pytest.mark.parametrize(("rows", "keep"), [(0, "newest"), (400, "newest"), (400, "oldest")])
def test_a_list_that_lacks_known_rows_is_told_of_everywhere(app, mirror, viewer, ish, shop, rows, keep):
    script = Script(app, "viewer")
    history(ish, shop, 500)
    mirror.sync()
    ish.cap_list(rows, keep=keep)
    mirror.sync()

    lacks = f"lacks {500 - rows} known deliveries"
    assert lacks in viewer.get("/").text
    assert not mirror.situation().all_clear
    assert "Healthy" not in viewer.get("/").text
    assert "may still be a problem" in viewer.get("/dead-letters").text
    [status] = viewer.get("/audit").texts("#status")
    assert f"{500 - rows} known deliveries not listed" in status
    assert "In sync" not in status
    assert lacks in script.get("/api/v1/dead-letters").json["warnings"][0]
    metrics = script.get("/metrics").text
    assert 'hookwatch_sync_up{connection="Ishtaran"} 0.0' in metrics
    assert f'hookwatch_deliveries_missing{{connection="Ishtaran"}} {500 - rows}.0' in metrics

    ish.cap_list(None)
    mirror.sync()
    assert mirror.situation().all_clear
    assert "warnings" not in script.get("/api/v1/dead-letters").json


@pytest.mark.engines("sqlite", "postgresql")
def test_new_rows_do_not_make_up_for_the_ones_that_fell_off(mirror, ish, shop):
    history(ish, shop, 20)
    ish.cap_list(20)
    mirror.sync()
    ish.add_delivery(shop, status=2)
    mirror.sync()

    assert missing(mirror) == 1


def test_a_cut_list_neither_raises_the_warning_nor_ends_it(mirror, sim, ish, shop):
    rows = history(ish, shop, 20)
    mirror.sync()
    rows[0].hidden = True
    mirror.sync()
    sim.faults.add(Fault.CUT, "/deliveries", after_rows=5)

    assert mirror.sync()[-1].error
    assert missing(mirror) == 1


def test_retrying_rows_that_fall_off_the_list_are_followed_however_many(mirror, sim, ish, shop, receiver):
    receiver.fail(503)
    for _ in range(count := MOST_BY_ID * 2 + 1):
        ish.emit("deposit.confirmed")
    sim.settle()
    mirror.sync()
    ish.cap_list(0)
    ish.exhaust(shop)
    mirror.sync()

    assert len(mirror.all(Chain, state="open")) == count


def test_a_missing_dead_letter_is_followed_by_id(mirror, ish, shop):
    dead = ish.add_delivery(shop)
    mirror.sync()
    ish.cap_list(0)
    dead.status = 2
    mirror.sync()

    assert mirror.chain(dead).state == "recovered"


def test_old_rows_that_age_out_steadily_raise_no_alarm(mirror, sim, ish, shop):
    kept_for_longer = ish.add_delivery(shop, status=5, created_at=clock.now() - 60 * DAY)
    rows = history(ish, shop, 120, every=6 * HOUR)
    mirror.sync()

    for _ in range(3):
        sim.advance(DAY.total_seconds())
        for row in rows:
            row.hidden = row.created_at < clock.now() - 30 * DAY
        mirror.sync()
        assert mirror.situation().all_clear

    assert len(mirror.all(Delivery, absence="aged")) == 12
    assert mirror.delivery(kept_for_longer).absence is None


@pytest.mark.parametrize(
    ("every", "lost"),
    [(DAY, slice(0, 10)), (DAY, slice(20, 21)), (DAY / 20, slice(0, 16)), (MINUTE, slice(0, 1))],
    ids=["ten days at once", "from the middle", "over a third", "too young"],
)
def test_any_other_loss_is_not_ageing(mirror, ish, shop, every, lost):
    rows = history(ish, shop, 40, every)
    mirror.sync()
    for row in rows[lost]:
        row.hidden = True
    mirror.sync()

    assert missing(mirror) == len(rows[lost])


def test_an_old_history_that_turns_empty_has_not_aged_out(mirror, sim, ish, shop):
    history(ish, shop, 5)
    sim.advance(10 * DAY.total_seconds())
    mirror.sync()
    ish.cap_list(0)
    mirror.sync()

    assert missing(mirror) == 5


@pytest.fixture
def redelivered(mirror, sim, ish, shop):
    """A dead letter whose redelivery is known only from the reply to the call, as after a job."""
    dead = ish.add_delivery(shop)
    mirror.sync()
    new = ish.redeliver(dead.id)
    stand_in = (new.id, shop.id, new.event_type, DeliveryStatus.PENDING, 0, 10, clock.now())
    store.store(mirror.endpoint(shop), [RemoteDelivery(*stand_in, redelivered_from=dead.id)])
    sim.settle()
    ish.list_delay = 120
    return dead


def test_a_new_row_that_is_late_in_the_list_raises_no_alarm(mirror, viewer, sim, redelivered):
    mirror.sync()

    assert mirror.chain(redelivered).state == "recovered"
    assert (freshness.warnings(None), mirror.finding_kinds()) == ([], [])
    assert "waiting for 1 new delivery to appear" in viewer.get("/").text
    sim.advance(121)
    mirror.sync()
    assert mirror.situation().all_clear


def test_a_new_row_that_never_appears_is_missing(mirror, sim, ish, redelivered):
    ish.cap_list(1, keep="oldest")
    sim.advance(absences.LONGEST_DELAY.total_seconds() + 1)
    mirror.sync()

    assert missing(mirror) == 1


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize(
    ("rows", "keep", "vouched"),
    [
        (None, "newest", [True, True, True]),
        (2, "newest", [False, True, True]),
        (2, "oldest", [False, False, False]),
        (0, "newest", [False, False, False]),
    ],
)
def test_a_list_vouches_only_for_rows_after_the_last_that_it_lacks(mirror, ish, shop, rows, keep, vouched):
    dead = history(ish, shop, 3, status=4)
    mirror.sync()
    ish.cap_list(rows, keep=keep)

    assert vouched_for(mirror, dead) == vouched


def test_a_list_that_ends_early_in_other_types_vouches_for_nothing(mirror, ish, shop):
    dead = ish.add_delivery(shop)
    history(ish, shop, 2, event_type="deposit.confirmed")
    mirror.sync()
    ish.cap_list(2, keep="oldest")
    mirror.sync()

    assert vouched_for(mirror, [dead]) == [False]


def test_no_list_vouches_for_a_row_that_aged_out_or_was_accepted(mirror, ish, shop):
    dead = history(ish, shop, 6, every=DAY, status=4)
    mirror.sync()
    dead[0].hidden = True
    mirror.sync()
    assert (missing(mirror), vouched_for(mirror, dead[:2])) == (0, [False, True])

    dead[3].hidden = True
    mirror.sync()
    absences.accept(mirror.endpoint(shop), "Support confirmed it.", ACTOR)
    assert (missing(mirror), vouched_for(mirror, dead[2:5])) == (0, [False, False, True])


@pytest.fixture
def capped(mirror, ish, shop):
    """A list that holds the newest 20 of 30 rows."""
    history(ish, shop, 30)
    mirror.sync()
    ish.cap_list(20)
    mirror.sync()


def test_an_operator_can_accept_the_loss_and_the_list_may_then_roll_on(mirror, operator, ish, shop, capped):
    page = operator.get("/sync").follow("See what is missing")
    assert "Give a reason" in page.press("Accept 10 missing deliveries", reason=" ").refusal
    page.press("Accept 10 missing deliveries", reason="Support says 20 is the limit.")

    [entry] = mirror.audit("sync.accept_missing")
    assert (entry.actor, entry.target) == (ACTOR, shop.id)
    assert "10 deliveries: Support says" in str(entry.detail)
    ish.add_delivery(shop, status=2)
    mirror.sync()
    assert mirror.situation().all_clear

    ish.cap_list(0)
    mirror.sync()
    assert missing(mirror) == 20


def test_the_overview_tells_of_a_short_list_and_its_alert_as_one(viewer, capped):
    evaluation.evaluate()
    overview = viewer.get("/")

    assert "1 open alert" in overview.texts("#status")[0]
    assert len(overview.texts("#findings li")) == 1


def test_accepting_covers_only_what_the_page_showed(mirror, operator, viewer, ish, shop, capped):
    page = operator.get(f"/sync/missing/{shop.id}")
    ish.cap_list(0)
    mirror.sync()

    assert "has changed" in page.press("Accept 10 missing deliveries", reason="Known.").refusal
    assert missing(mirror) == 30
    assert not viewer.get(page.url).buttons


@pytest.mark.real_clock
def test_the_sync_command_fails_on_a_list_that_lacks_rows(installation, capped):
    done = installation.run("sync")

    assert done.returncode == 1
    assert "lacks 10 known deliveries" in done.stderr


@pytest.fixture(params=["accepted", "aged"])
def emptied(request, mirror, ish, shop):
    """A list that has turned empty, with no row left that counts as missing."""
    for _ in range(5):
        ish.add_delivery(
            shop, status=2, created_at=clock.now() - (30 * DAY if request.param == "aged" else HOUR)
        )
    mirror.sync()
    ish.cap_list(0)
    mirror.sync()
    if request.param == "accepted":
        absences.accept(mirror.endpoint(shop), "Ticket raised.", ACTOR)
    assert len(mirror.all(Delivery, absence=request.param)) == 5


def test_an_empty_list_gives_no_all_clear_until_it_has_a_row(app, mirror, viewer, ish, shop, emptied):
    script = Script(app, "viewer")
    mirror.sync()
    evaluation.evaluate()

    assert not mirror.situation().all_clear
    assert "is empty" in script.get("/api/v1/dead-letters").json["warnings"][0]
    assert "In sync" not in viewer.get("/audit").texts("#status")[0]
    assert viewer.get("/sync").texts("[id^=empty-]")
    assert not mirror.all(Alert, severity="critical")
    assert 'hookwatch_sync_up{connection="Ishtaran"} 1.0' in script.get("/metrics").text

    ish.add_delivery(shop, status=2)
    ish.cap_list(1)
    mirror.sync()
    assert mirror.situation().all_clear
    assert "warnings" not in script.get("/api/v1/dead-letters").json


def test_an_inactive_endpoint_may_have_an_empty_list(mirror, ish, shop, emptied):
    ish.deactivate(shop)
    mirror.sync()

    assert freshness.warnings(None) == []


def test_an_endpoint_with_no_history_may_have_an_empty_list(mirror, shop):
    mirror.sync()

    assert freshness.warnings(None) == []
