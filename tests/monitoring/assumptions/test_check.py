"""`hookwatch check` passes a provider that behaves as assumed, and each of its lines can fail."""

import re
import tracemalloc
from datetime import timedelta

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.monitoring.assumptions import actions
from dashboard.operations import connecting
from dashboard.simulator import Fault

HELD, FAILED, UNSEEN = "held", "does not hold", "could not be seen"
ORDER = "Lists are sorted by age."
CAP = "Lists are not capped."
KEPT = "Old deliveries are kept."
STATUS_FILTER = "The status filter works."
TYPE_FILTER = "The event type filter works."
COMPRESSION = "Long lists are compressed."
SPREAD = "One event’s deliveries are created within 2 sec."
RETRIES = "Retries follow the documented schedule."
DEACTIVATION = "Deactivation cancels unfinished deliveries."
READABLE = "Every row can be read."
FIELDS = "Rows have only the documented fields."
STATES = "Every status is a known one."
STAYS = "An endpoint never leaves the list."
ONE_PAGE = "The list of endpoints comes in one piece."


class Printed:
    def __init__(self, result):
        self.failed, self.raw = result.failed, result.out + result.error
        self.text = " ".join(self.raw.split())
        lines = re.findall(rf"(?m)^  ({HELD}|{FAILED}|{UNSEEN}) +(.*)", result.out)
        self.verdicts = {statement: verdict for verdict, statement in lines}

    def fails_only(self, *statements):
        failures = [statement for statement, verdict in self.verdicts.items() if verdict == FAILED]
        assert (self.failed, failures) == (bool(statements), list(statements)), self.raw
        return self.text


@pytest.fixture
def check(hookwatch):
    return lambda *arguments: Printed(hookwatch("check", *arguments))


@pytest.fixture
def history(sim, ish, shop, receiver):
    """Eight deliveries to the shop: a dead letter, six delivered, and one that is retrying."""
    sim.auto, ish.gzip = False, True
    ledger = ish.add_endpoint("https://ledger.example.com/hooks", sim.add_receiver(wire=False))
    old = ish.add_endpoint("https://old.example.com/hooks", sim.add_receiver(wire=False))
    ish.add_delivery(old, status=3)
    ish.deactivate(old)
    for endpoint in (shop, ledger):
        ish.add_delivery(endpoint, "withdrawal.failed")
    for event_type in ["refund.executed", "settlement.executed"] * 3:
        ish.emit(event_type)
        sim.advance(600)
    receiver.fail(503)
    ish.emit("deposit.confirmed")
    sim.advance(100)
    return ish.deliveries(shop)


def plant(ish, endpoint, count):
    for _ in range(count):
        ish.add_delivery(endpoint, status=2)


def stored_rows():
    """All but what any call to the provider keeps: its tokens, its budget and its count of calls."""
    db.session.commit()
    tables = [
        each
        for each in db.metadata.sorted_tables
        if each.name not in ("connections", "budgets", "call_counts")
    ]
    return {table.name: db.session.execute(sa.select(table)).all() for table in tables}


def test_every_assumption_holds_and_nothing_is_changed_or_stored(check, mirror, sim, ish, history):
    mirror.sync()
    ish.emit()
    before = stored_rows()
    sim.calls.clear()
    ish.expire_tokens()

    printed = check()

    assert (printed.failed, list(printed.verdicts.values())) == (False, [HELD] * 13), printed.raw
    assert printed.text.endswith("13 assumptions held, 0 did not, and 0 could not be seen.")
    assert "status=Dead_Letter, which Hookwatch never uses, was refused" in printed.text
    assert {call.path for call in sim.calls if call.method != "GET"} == {"/v1/auth/refresh"}
    assert stored_rows() == before


def test_an_empty_account_proves_nothing(check):
    printed = check()

    assert (printed.failed, set(printed.verdicts.values())) == (False, {UNSEEN})


def test_either_order_holds_and_a_shuffled_list_does_not(check, ish, history):
    ish.newest_first = True
    assert "Lists are newest first." in check().fails_only()

    rows = history[0].endpoint.log.rows
    rows[2], rows[4] = rows[4], rows[2]
    check().fails_only(ORDER)


@pytest.mark.parametrize(("rows", "keep"), [(5, "newest"), (5, "oldest"), (0, "newest")])
def test_a_cap_is_found_by_what_the_mirror_knows(check, mirror, ish, history, rows, keep):
    mirror.sync()
    ish.cap_list(rows, keep)

    assert f"holds {rows} deliveries, and lacks at least" in check().fails_only(CAP)


@pytest.mark.parametrize("keep", ["newest", "oldest"])
def test_a_cap_is_found_before_any_sync_by_what_a_filter_lists(check, ish, history, keep):
    ish.cap_list(5, keep)

    check().fails_only(CAP)


def test_a_list_of_a_round_length_is_not_called_whole(check, ish, shop):
    plant(ish, shop, 60)
    ish.cap_list(50, "oldest")

    printed = check()

    assert (printed.verdicts[CAP], "exactly 50 deliveries" in printed.text) == (UNSEEN, True)


@pytest.mark.parametrize(
    ("synced", "words"), [(True, "no longer has at least 1"), (False, "starts at number 2")]
)
def test_pruning_is_found(check, mirror, history, synced, words):
    if synced:
        mirror.sync()
    history[0].hidden = True

    assert words in check().fails_only(KEPT)


def test_a_gap_in_the_numbers_leaves_a_doubt(check, history):
    history[3].hidden = True

    verdicts = check().verdicts

    assert (verdicts[CAP], verdicts[KEPT]) == (UNSEEN, UNSEEN)


@pytest.mark.parametrize(("name", "statement"), [("status", STATUS_FILTER), ("eventType", TYPE_FILTER)])
@pytest.mark.parametrize(
    ("how", "words"), [("ignored", "do not match"), ("empty", "left out"), (400, "refused")]
)
def test_a_broken_filter_is_found(check, sim, ish, history, name, statement, how, words):
    if how == 400:
        sim.faults.add(Fault.ERROR, f"{name}=", times=None, status=how)
    else:
        ish.broken_filters[name] = how

    assert words in check().fails_only(statement)


def test_a_delivery_that_moves_on_during_the_check_is_no_fault_of_the_filter(
    check, ish, history, monkeypatch
):
    listed = ish.listed

    def deliver_first(endpoint, status, event_type):
        if status is not None:
            history[-1].status = 2
        return listed(endpoint, status, event_type)

    monkeypatch.setattr(ish, "listed", deliver_first)
    check().fails_only()


def test_a_long_list_that_is_not_compressed_is_found(check, ish, shop):
    plant(ish, shop, 501)

    assert re.search(r"downloads 0\.1\d MB", check().fails_only(COMPRESSION))


def test_a_wide_spread_is_found(check, sim, ish, history):
    ish.fan_out_micros = (5_000_000, 5_000_000)
    ish.emit()
    sim.advance(10)

    assert "up to 5.000 s apart" in check().fails_only(SPREAD)


def test_an_event_delivered_twice_to_one_endpoint_is_no_spread(check, ish, shop, history):
    twin = history[-2]
    ish.add_delivery(shop, twin.event_type, status=2, created_at=twin.created_at + timedelta(seconds=30))

    check().fails_only()


def test_busy_traffic_proves_no_small_spread(check, sim, ish, shop):
    ish.add_endpoint("https://ledger.example.com/hooks", sim.add_receiver(wire=False))
    ish.fan_out_micros = (3_000_000, 3_000_000)
    for _ in range(21):
        ish.emit()
        sim.advance(1)

    assert check().verdicts[SPREAD] == UNSEEN


@pytest.mark.parametrize(
    ("row", "field", "change", "words"),
    [
        (-1, "next_attempt_at", timedelta(minutes=5), "after attempt"),
        (-1, "next_attempt_at", timedelta(seconds=-55), "after attempt"),
        (0, "attempt_count", -5, "after 5 attempts, and not 10"),
        (0, "last_attempt_at", timedelta(hours=-3), "after 1 hr 15 min, and not 3 hr 24 min to 5 hr 6 min"),
    ],
)
def test_another_retry_schedule_is_found(check, history, row, field, change, words):
    setattr(history[row], field, getattr(history[row], field) + change)

    assert words in check().fails_only(RETRIES)


def test_more_attempts_than_a_forecast_covers_are_found(check, history):
    history[-1].overrides["maxAttempts"] = 15

    assert "has 15 attempts" in check().fails_only(RETRIES)


def test_a_deactivation_that_cancels_nothing_is_found(check, shop, history):
    shop.status = 1

    assert "has 1 unfinished delivery" in check().fails_only(DEACTIVATION)


@pytest.mark.parametrize(
    ("override", "statement", "words"),
    [
        ({"attemptCount": "many"}, READABLE, "The fields at fault: attemptCount."),
        ({"responseBody": "private"}, FIELDS, "These fields are new: responseBody."),
    ],
)
def test_a_row_of_another_shape_is_found(check, history, override, statement, words):
    history[2].overrides = override

    assert words in check().fails_only(statement)


def test_a_new_status_is_found(check, history):
    history[2].status = 7

    assert "New statuses of deliveries: 7." in check().fails_only(STATES)


def test_the_report_holds_no_secret_and_cannot_steer_a_terminal(check, mirror, sim, ish, shop, history):
    hostile = "\x1b]0;hunter2\x07\u202e"
    urls = ["https://hunter2:hunter2@a.example.com/hunter2?key=hunter2", "https://hunter2:1/x@b.example.com/"]
    for url in [*urls, f"https://{hostile}/", "https://[hunter2/"]:
        endpoint = ish.add_endpoint(url, sim.add_receiver(wire=False))
        sim.faults.add(Fault.ERROR, f"{endpoint.id}/deliveries", status=409)
    history[1].overrides = {hostile: 1, shop.secret: 1, "payload": "hunter2", "status": hostile}
    history[2].overrides = {"createdAt": hostile, "lastError": hostile}
    history[3].overrides = {"eventType": hostile, "status": {"secret": "hunter2"}}

    printed = check()

    assert printed.failed
    assert printed.raw.replace("\n", "").isprintable()
    assert re.search(r"a\.example\.com \(\w{4}\): Ishtaran refused the call \(409\)", printed.text)
    assert "These fields are new: (not shown), payload." in printed.text
    for private in ("hunter2", shop.secret, ish.password, "requisição"):
        assert private not in printed.text


@pytest.mark.parametrize(("path", "kind"), [("", Fault.GATEWAY), ("/deliveries$", Fault.CUT)])
def test_a_provider_that_cannot_be_read_fails_the_check(check, sim, history, path, kind):
    sim.faults.add(kind, path, times=None)

    printed = check()

    assert printed.failed
    assert "1 connection could not be read in full" in printed.text
    assert printed.verdicts.get(CAP) in (None, UNSEEN)


def test_a_refused_password_is_tried_once(check, sim, ish):
    ish.password = "changed"

    for printed in (check(), check()):
        assert printed.failed
        assert "refused the email and password" in printed.text
    assert len(sim.calls) == 1


def test_a_list_that_outlasts_the_time_is_left_and_proves_no_more_than_was_read(
    check, mirror, sim, ish, shop
):
    plant(ish, shop, 101)
    mirror.sync()
    sim.faults.add(Fault.TRICKLE, "/deliveries$", seconds=0.2, piece=400)

    printed = check("--seconds", "2")

    assert "1 list could not be read to the end" in printed.fails_only()
    assert (printed.verdicts[CAP], printed.verdicts[KEPT]) == (UNSEEN, UNSEEN)


def test_memory_does_not_grow_with_a_list(mirror, ish, shop):
    def peak(more):
        plant(ish, shop, more)
        for delivery in ish.deliveries():
            delivery.to_json()  # The simulator keeps this, and shares the process.
        tracemalloc.start()
        try:
            assert actions.check(mirror.connection, seconds=600).unfinished_lists == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short, long = peak(2500), peak(10_000)

    assert long - short < 10_000 * 200  # Half of what the rows take as JSON.


def test_all_connections_are_checked_or_the_one_named(check, sim):
    details = ConnectionDetails(
        provider="ari", name="Treasury", base_url=sim.url, password=sim.ari.subscription_key
    )
    connecting.connect(details, "admin@example.com")

    assert {ONE_PAGE, CAP} <= check().verdicts.keys()
    assert {ONE_PAGE, CAP} & check("--connection", "treasury").verdicts.keys() == {ONE_PAGE}
    assert "There is no connection “other”" in check("--connection", "other").text
    assert "--connection is empty" in check("--connection", " ").text


class TestAri:
    @pytest.fixture
    def connection_settings(self, sim):
        return {"ari_base_url": sim.url, "ari_subscription_key": sim.ari.subscription_key}

    @pytest.fixture
    def webhook(self, sim, mirror):
        webhook = sim.ari.add_webhook()
        mirror.sync()
        return webhook

    @pytest.mark.parametrize("under", [None, "data"])
    def test_every_assumption_holds(self, check, sim, webhook, under):
        sim.ari.list_under = under

        printed = check()

        printed.fails_only()
        assert printed.verdicts == dict.fromkeys([ONE_PAGE, READABLE, FIELDS, STATES, STAYS], HELD)
        assert {call.method for call in sim.calls} == {"GET"}

    def test_a_list_that_may_be_paged_is_found(self, check, sim, webhook):
        sim.ari.list_under, sim.ari.beside_list = "data", {"next_cursor": "private"}

        assert "may be for paging: next_cursor." in check().fails_only(ONE_PAGE)

    def test_a_third_state_is_found(self, check, webhook):
        webhook.status = "disabled"

        assert "New statuses of endpoints: disabled." in check().fails_only(STATES)

    def test_a_listed_secret_is_named_and_not_shown(self, check, webhook):
        webhook.overrides["signing_secret"] = webhook.secret

        text = check().fails_only(FIELDS)

        assert ("signing_secret" in text, webhook.secret in text) == (True, False)

    def test_an_unreadable_webhook_is_found(self, check, sim, webhook):
        sim.ari.add_webhook().overrides["events"] = None

        check().fails_only(READABLE)

    def test_a_webhook_that_left_the_list_is_found(self, check, sim, webhook):
        sim.ari.remove(webhook)

        check().fails_only(STAYS)
