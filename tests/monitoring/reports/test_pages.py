"""The report's page says how a month compares, and what is not known of it."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from dashboard.core import clock
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.mirror.endpoints import details
from dashboard.monitoring.incidents import periodic_tasks
from dashboard.monitoring.incidents.models import Incident
from dashboard.monitoring.reports.months import Month
from dashboard.operations import connecting
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.visitor import words

MARCH = datetime(2025, 3, 10, tzinfo=UTC)
HOUR = timedelta(hours=1)


def lines(page):
    """The first endpoint's table, by its labels: the month, the one before, and any limit."""
    rows = page.soup.select_one(".compact").select("tbody tr")
    return {
        next(row.stripped_strings): list(map(words, row.select(".number") + row.select(".limit")))
        for row in rows
    }


def set_target(admin, **typed):
    return admin.get("/reports/targets/1").press("Save the target", **typed)


@pytest.fixture
def march(mirror, plant):
    """Seven first time and one late, after a February of one."""
    plant(MARCH - timedelta(days=30))
    for number in range(7):
        plant(MARCH + number * HOUR)
    plant(MARCH - HOUR, attempts=2, after=31)
    mirror.sync()
    periodic_tasks.run_all()


def test_a_month_is_held_against_the_target_and_the_month_before(march, admin, shop, report):
    assert "target" not in " ".join(admin.get("/reports/2025-03").texts(".report .badge"))
    set_target(admin, first_time=" 87.50 % ", lost="0", delay="31", incident="1,440")

    page = admin.get("/reports/2025-03")
    assert page.texts(".summary .badge") == ["On target"]
    assert lines(page)["First-time rate"] == ["87.5%", "100%", "Target: at least 87.5%"]
    assert lines(page)["Delay, 99th percentile"] == ["31 sec", "0.2 sec", "Target: at most 31 sec"]

    set_target(admin, first_time="87.501")
    page = admin.get("/reports/2025-03")
    assert page.texts(".summary .badge") == ["Off target"]
    assert page.texts(".compact .bad") == ["Missed target: at least 87.501%", "87.5%"]
    row = report("2025-03")[shop.id]
    assert (row["target"], row["targetFirstTimePercent"], row["targetIncidentMinutes"]) == (
        "missed",
        "87.501",
        "1440",
    )


def test_a_month_is_not_on_target_while_an_event_retries_nor_with_none(march, admin, mirror, plant):
    set_target(admin, first_time="50", lost="0")
    retrying = plant(MARCH, Status.RETRYING)
    mirror.sync()
    page = admin.get("/reports/2025-03")
    assert (page.texts(".summary .badge"), lines(page)["Still retrying"][0]) == (["On target so far"], "1")
    assert page.texts(".summary td[data-label='Still retrying']") == ["1"]
    assert admin.get("/reports/2025-05").texts(".summary .badge") == ["Cannot tell"]

    retrying.status = Status.DEAD_LETTER
    mirror.sync()
    page = admin.get("/reports/2025-03")
    assert (page.texts(".summary .badge"), lines(page)["Lost"]) == (
        ["Off target"],
        ["1", "0", "Missed target: at most 0"],
    )
    assert retrying.id in admin.get(page.soup.select(".compact a.count")[1]["href"]).html


@pytest.mark.parametrize(
    "typed",
    [{"first_time": "101"}, {"first_time": "99,9,9"}, {"lost": "1.5"}, {"delay": "125"}, {"incident": "NaN"}],
)
def test_a_limit_that_cannot_be_used_is_refused(admin, mirror, typed):
    page = set_target(admin, **typed)
    assert "Give " in page.refusal
    assert page.soup.select_one(f"[name={next(iter(typed))}]")["value"] in typed.values()
    assert mirror.audit("report.set_target") == []


def test_two_admins_set_different_limits_and_neither_overwrites(admin, mirror):
    old = admin.get("/reports/targets/1")
    set_target(admin, lost="3", incident="60")
    assert old.press("Save the target", first_time="99").refusal is None
    assert "has changed" in old.press("Save the target", lost="5").refusal
    set_target(admin, incident="")
    assert str(mirror.audit("report.set_target")[-1].detail) == (
        "Delivered first time, at least (percent): 99; Lost events, at most: 3"
    )


def test_the_zone_is_the_urls_or_else_the_browsers(mirror, plant, viewer):
    plant(MARCH - timedelta(days=30))
    plant(datetime(2025, 3, 31, 18, 15, tzinfo=UTC))
    mirror.sync()

    def march(query=""):
        page = viewer.get(f"/reports/2025-03{query}")
        return lines(page)["Events"][0], page.texts("#period")[0].split(" in ")[1].partition(".")[0]

    assert march() == ("1", "UTC")
    viewer.client.set_cookie("hookwatch_zone", "Asia%2FKatmandu")
    assert march() == ("0", "Asia/Katmandu")
    assert march("?tz=asia/kolkata") == ("1", "Asia/Kolkata")
    assert march("?tz=Etc/GMT+5") == ("1", "Etc/GMT+5")
    viewer.client.set_cookie("hookwatch_zone", "../../etc/passwd")
    assert march() == ("1", "UTC")
    assert viewer.get("/reports/2025-03?tz=America").status == 400
    assert {viewer.get(f"/reports/{each}").status for each in ("2025-13", "0000-01", "9999-12", "x.csv")} == {
        404
    }
    assert viewer.get("/reports").url == f"/reports/{clock.now():%Y-%m}"


@pytest.mark.parametrize(("tag", "day"), [("en-GB", "10 Mar 2025"), ("pt-BR", "10 de mar. de 2025")])
def test_a_date_is_written_as_the_reader_writes_it(mirror, plant, shop, admin, tag, day):
    plant(MARCH)
    shop.created_at = MARCH - timedelta(days=200)
    mirror.sync()

    assert f"{day}, 00:00" in admin.get("/reports/2025-03", headers={"Accept-Language": tag}).text


def test_a_month_that_is_only_partly_known_says_so(mirror, plant, shop, admin, report):
    plant(MARCH)
    shop.created_at = MARCH - timedelta(days=200)
    mirror.sync()
    set_target(admin, lost="0")

    page = admin.get("/reports/2025-03")
    assert (
        "March 2025 is only partly known: events from before Mar 10, 2025, 00:00 may be missing." in page.text
    )
    assert "Hookwatch has no data for February 2025." in page.text
    assert page.texts(".summary .badge") == ["On target so far"]
    row = report("2025-03")[shop.id]
    assert (row["complete"], row["lost"], row["previousLost"]) == ("False", "0", "")
    assert report("2025-04")[shop.id]["complete"] == "True"


def test_a_month_that_sync_did_not_see_out_says_so(sim, mirror, shop, viewer):
    mirror.sync()
    month = f"{clock.now():%Y-%m}"
    assert "The month is not over." in viewer.get(f"/reports/{month}").text
    sim.advance(timedelta(days=32).total_seconds())
    page = viewer.sign_in("viewer@example.com").visitor.get(f"/reports/{month}")
    assert "is only partly known: it is counted up to" in page.text
    assert "is out of date" in page.text


def test_a_provider_with_no_history_has_no_rates_and_is_never_on_target(
    sim, march, mirror, shop, admin, report
):
    hook = sim.ari.add_webhook()
    ari = connecting.connect(
        ConnectionDetails("ari", base_url=sim.url, password=sim.ari.subscription_key), "test"
    )
    mirror.sync()
    admin.get(f"/reports/targets/{ari.id}").press("Save the target", lost="0")
    sim.ari.suspend(hook)
    mirror.sync()
    periodic_tasks.run_all()
    month = f"{clock.now():%Y-%m}"

    page = admin.get(f"/reports/{month}?connection={ari.name}")
    assert "ARi keeps no history of deliveries" in page.text
    assert page.texts(".summary .badge") == ["Cannot tell"]
    assert {label: cells[0] for label, cells in lines(page).items()} == {
        "Recovered": "0",
        "Lost": "0 known",
        "Incidents": "1",
        "Longest": "0 sec",
    }
    rows = report(month)
    assert (rows[hook.id]["events"], rows[hook.id]["targetLost"], rows[shop.id]["targetLost"]) == (
        "",
        "0",
        "",
    )


def test_incidents_have_their_times_to_detect_and_to_recover(mirror, plant, shop, viewer, report):
    for day, minutes in ((0, 20), (2, 40)):
        start = MARCH + timedelta(days=day)
        plant(start - HOUR)
        for minute in range(0, minutes, 5):
            plant(start + timedelta(minutes=minute), attempts=7, after=(minutes - minute) * 60)
        plant(start + timedelta(minutes=minutes), after=0)
        plant(start + 2 * HOUR)
    mirror.sync()
    assert report("2025-03")[shop.id]["incidents"] == ""
    assert "Hookwatch has not looked for its incidents yet." in viewer.get("/reports/2025-03").text
    periodic_tasks.run_all()
    first, _second = mirror.all(Incident)
    with transaction():
        first.from_history, first.alerted_at = False, MARCH + timedelta(seconds=90)

    page = viewer.get("/reports/2025-03")
    assert page.texts(".incidents td.number") == ["1 min", "20 min", "Found in the history", "40 min"]
    assert page.follow("Mar 10, 2025, 00:00").url == f"/incidents/{first.id}"
    row = report("2025-03")[shop.id]
    columns = ("incidents", "meanSecondsToDetect", "meanSecondsToRecover", "longestIncidentSeconds")
    assert [float(row[name]) for name in columns] == [2, 90, 1800, 2400]


def test_a_name_stays_text_in_the_csv(march, mirror, shop, report):
    details.save(mirror.endpoint(shop), details.EndpointDetails("=1+1", "@payments"), "test")
    row = report("2025-03")[shop.id]
    assert (row["endpoint"], row["owner"]) == ("'=1+1", "'@payments")


def test_a_month_is_not_yet_on_target_while_one_of_its_incidents_goes_on(
    sim, mirror, plant, admin, shop, report
):
    set_target(admin, incident="600")
    this = Month.current(ZoneInfo("UTC"))
    sim.advance((this.end - sim.clock.now() + 6 * HOUR).total_seconds())
    for minutes in (30, 20):
        plant(this.end - timedelta(minutes=minutes), Status.DEAD_LETTER, after=5 * 3600)
    mirror.sync()
    periodic_tasks.run_all()

    assert report(this.key)[shop.id]["target"] == "met_so_far"
    sim.advance(6 * 3600)
    assert report(this.key)[shop.id]["target"] == "missed"


def test_the_csv_calls_no_month_complete_while_the_providers_list_lacks_rows(
    march, ish, mirror, shop, report
):
    assert report("2025-03")[shop.id]["complete"] == "True"
    ish.cap_list(2, keep="oldest")
    mirror.sync()

    assert report("2025-03")[shop.id]["complete"] == report("2025-04")[shop.id]["previousComplete"] == "False"
