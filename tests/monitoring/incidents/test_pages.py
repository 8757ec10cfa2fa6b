"""An incident's page, its list, its exports and its notes, with capture off."""

import pytest

from dashboard.core.database import db
from dashboard.entrypoints.web import incident_views
from dashboard.mirror.sync.actions import run_now
from dashboard.mirror.sync.models import PassKind
from dashboard.monitoring.incidents import counting, detection, members
from dashboard.operations.recovery import dismissing
from dashboard.operations.recovery.models import Purpose
from dashboard.simulator.ishtaran.deliveries import Status
from tests.monitoring.incidents.conftest import rows_of
from tests.support.mirror import ACTOR
from tests.support.visitor import Script
from tests.support.waiting import at_once


def counts(page):
    return {
        tile["id"].removeprefix("count-"): int(tile.strong.text)
        for tile in page.soup.select("#impact .figures a")
    }


def only(**given):
    return dict.fromkeys(("unresolved", "retrying", "late", "recovered", "dismissed"), 0) | given


def test_an_ongoing_outage_says_what_why_since_when_and_how_long_is_left(stage, viewer):
    failed = stage.outage(mend=False)
    [incident] = stage.sync()
    page = viewer.get("/").follow("Outage at shop.example.com/hooks")
    assert page.url == f"/incidents/{incident.id}"
    assert page.texts("#verdict") == ["Deliveries to this endpoint are failing."]
    assert page.texts("#what") == ["settlement.executed (3)"]
    assert "HTTP 503 Service Unavailable · 3 deliveries" in page.texts("#why")[0]
    assert f"Since {failed[0].created_at:%d %b %H:%M:%S} UTC" in page.texts("#summary .facts")[0].replace(
        "  ", " "
    )
    assert "3 deliveries are retrying. Unless retries succeed" in page.texts("#countdown")[0]
    assert counts(page) == {"retrying": 3}
    assert page.soup.select("[data-chart]")
    assert not page.soup.select("#from-history")
    assert viewer.refresh(page.url).texts("#verdict") == page.texts("#verdict")
    assert "Outage at shop.example.com/hooks" in viewer.get(f"/endpoints/{failed[0].endpoint.id}").text


def test_the_button_recovers_this_incident_and_leaves_last_weeks(stage, sim, operator, mirror, script):
    old = stage.outage(2, dead=True)
    stage.traffic(3, every=2 * 86_400)
    new = stage.outage(3, dead=True)
    last_week, tonight = stage.sync()
    listed = script.get(f"/api/v1/dead-letters?incident={tonight.id}").json["items"]
    assert {row["id"] for row in listed} == {each.id for each in new}
    page = operator.get(f"/incidents/{tonight.id}")
    assert page.texts("#verdict") == ["The incident has ended, but 3 events have not reached your app."]
    queue = page.follow("List 3 dead letters")
    assert new[0].id in queue.html
    assert old[0].id not in queue.html

    preview = page.press("Redeliver 3 dead letters…")
    preview.press(next(label for label in preview.buttons if label.startswith("Redeliver 3")))
    assert "Job 1 is sending some of its events." in operator.get(page.url).text
    sim.auto = True
    mirror.run_jobs()
    sim.settle()
    mirror.sync()

    page = operator.get(page.url)
    assert (counts(page), page.texts("#verdict")) == (
        only(recovered=3),
        ["Every event has reached your app."],
    )
    assert "operator@example.com started job 1, to redeliver 3 dead letters." in page.texts("#timeline")[0]
    other = operator.get(f"/incidents/{last_week.id}")
    assert counts(other) == only(unresolved=2)
    assert "job 1" not in other.text
    assert [row["id"] for row in script.get("/api/v1/incidents?show=open").json["items"]] == [last_week.id]


def test_a_dismissal_and_its_undoing_show_at_once_with_no_worker(stage, viewer, mirror):
    failed = stage.outage(dead=True)
    [incident] = stage.sync()
    url = f"/incidents/{incident.id}"
    dismissing.dismiss(mirror.chain(failed[0]), "Booked by hand", ACTOR)
    assert counts(viewer.get(url)) == only(unresolved=2, dismissed=1)
    dismissing.dismiss_all(job := mirror.preview(Purpose.DISMISS), "Test payments", ACTOR)
    assert viewer.get("/incidents").texts("tbody .badge") == ["Closed"]
    assert viewer.get(url).texts("#verdict") == [
        "Nothing is left to do. 3 events were dismissed, and not delivered."
    ]
    dismissing.undo_all(job, ACTOR)
    assert viewer.get("/incidents").texts("tbody .badge") == ["Ended, with unresolved events"]


def test_a_page_counts_again_only_the_slots_that_changed(stage, viewer, mirror, monkeypatch):
    stage.receiver.fail()
    failed = stage.traffic(12, every=1800)
    stage.outage(0, dead=True)
    [incident] = stage.sync()
    counted, count = [], members.count
    monkeypatch.setattr(members, "count", lambda *given: counted.append(given) or count(*given))
    assert (counts(viewer.get(f"/incidents/{incident.id}")), counted) == (only(unresolved=12), [])
    dismissing.dismiss(mirror.chain(failed[5]), "Booked by hand", ACTOR)
    assert counts(viewer.get(f"/incidents/{incident.id}")) == only(unresolved=11, dismissed=1)
    assert 1 <= len(counted) <= 2


def test_cancelled_deliveries_keep_it_open_until_someone_gives_them_up(stage, ish, shop, operator, script):
    stage.outage(mend=False)
    stage.sync()
    ish.deactivate(shop)
    [incident] = stage.sync()
    page = operator.get(f"/incidents/{incident.id}")
    assert (incident.ending, counts(page)) == ("deactivated", only(unresolved=3))
    assert "Give a reason" in page.press("Dismiss 3 cancelled deliveries", reason=" ").refusal
    closed = page.press("Dismiss 3 cancelled deliveries", reason="The shop has shut")
    assert counts(closed) == only(dismissed=3)
    assert "Closed" in closed.texts("h1")[0]
    assert "Dismissed 3 cancelled deliveries: The shop has shut" in closed.texts("#notes")[0]
    assert {row["outcome"] for row in rows_of(script.get(f"{page.url}.csv"))} == {"dismissed"}
    assert "has changed" in page.press("Dismiss 3 cancelled deliveries", reason="Again").refusal
    assert counts(closed.press("Undo the dismissal of the cancelled deliveries")) == only(unresolved=3)


def test_with_capture_off_everything_works_and_says_what_capture_would_add(stage, admin, script):
    failed = stage.outage(dead=True)
    [incident] = stage.sync()
    url = f"/incidents/{incident.id}"
    for text in (admin.get(url).texts("#money")[0], script.get(f"{url}.md").text):
        assert "3 events could not be identified" in text
        assert "Capture is off. With it on, an incident names each affected payment" in text
    answer = script.get(f"/api/v1{url}").json
    assert (answer["amounts"], answer["unidentified"], answer["state"]) == ([], 3, "unresolved")
    rows = rows_of(script.get(f"{url}.csv"))
    assert [(row["deliveryId"], row["outcome"], row["amount"]) for row in rows] == [
        (each.id, "unresolved", "") for each in failed
    ]


def test_a_note_is_added_once_and_stays_text_everywhere(stage, operator, viewer, app):
    stage.outage()
    [incident] = stage.sync()
    page = operator.get(f"/incidents/{incident.id}")
    note = "# Root cause\r\n<script>x</script> | ![a](https://evil.example/a.png)\r\n1. payment_intent"
    for _ in range(2):
        page.press("Add the note", text=note)
    shown = viewer.get(page.url)
    assert [each.text for each in shown.soup.select(".incident-note")] == [note.replace("\r", "")]
    assert "Add the note" not in shown.buttons
    assert viewer.post(f"{page.url}/notes", text="Hi").status == 403
    assert Script(app, "viewer").get(f"{page.url}.md").text.splitlines()[-3:] == [
        r"> \# Root cause  ",
        r"> \<script\>x\</script\> \| !\[a\](https\://evil.example/a.png)  ",
        r"> 1\. payment_intent  ",
    ]
    refused = page.press("Add the note", text="x" * 4001)
    assert "at most 4,000 characters" in refused.refusal
    assert "x" * 4001 in refused.soup.textarea.text


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("/api/v1/incidents/7", 404),
        ("/incidents/7.csv", 404),
        ("/incidents/7.md", 404),
        ("/api/v1/incidents?colour=red", 400),
        ("/api/v1/incidents?show=some", 400),
        ("/api/v1/dead-letters?incident=7", 404),
        ("/api/v1/dead-letters?incident=last", 400),
    ],
)
def test_what_does_not_exist_is_an_error_and_never_everything(script, url, status):
    assert script.get(url).status_code == status


def test_an_empty_list_does_not_pass_for_good_news_before_the_history_is_read(
    shop, mirror, viewer, hookwatch
):
    run_now(mirror.connection, PassKind.ENDPOINTS)
    assert "has not been read yet" in viewer.get("/incidents").text
    hookwatch("sync")
    db.session.commit()
    assert "has not been read yet" not in viewer.get("/incidents").text


def test_a_retry_in_an_imported_outage_does_not_make_the_history_unread(
    sim, ish, receiver, shop, mirror, viewer
):
    receiver.fail(503)
    for attempts in (3, 4):
        ish.add_delivery(shop, status=Status.RETRYING, attempt_count=attempts)
    mirror.sync()
    detection.detect()
    sim.advance(600)
    mirror.sync()

    page = viewer.get("/incidents").text
    assert "Ongoing" in page
    assert "has not been read yet" not in page


def test_an_old_cause_that_comes_back_is_dated_from_this_outage(stage, viewer):
    stage.outage(2, dead=True)
    stage.traffic(2, every=86_400)
    failed = stage.outage(mend=False)
    stage.sync()
    for url in ("/dead-letters", f"/endpoints/{failed[0].endpoint.id}"):
        [cause] = viewer.get(url).texts("#causes li")
        assert f"First failure: {failed[0].created_at:%d %b %H:%M:%S} UTC" in cause
        assert "Some are from before this incident" in cause


def test_the_timeline_counts_what_a_dismissal_closed_and_not_what_it_offered(stage, mirror, viewer):
    failed = stage.outage(dead=True)
    [incident] = stage.sync()
    job = mirror.preview(Purpose.DISMISS)
    mirror.click_redeliver(failed[0])
    dismissing.dismiss_all(job, "Booked by hand", ACTOR)

    assert "dismissed 2 dead letters" in viewer.get(f"/incidents/{incident.id}").texts("#timeline")[0]


@pytest.mark.engines("sqlite", "postgresql")
def test_readers_who_count_at_once_count_each_event_once(app, stage, mirror):
    stage.outage(dead=True)
    [incident] = stage.sync()
    key = incident.id
    dismissing.dismiss_all(mirror.preview(Purpose.DISMISS), "Booked by hand", ACTOR)

    seen = at_once(app, *[lambda: incident_views.current(key).counts] * 4)

    assert {(each.dismissed, each.unresolved) for each in seen} == {(3, 0)}


@pytest.mark.parametrize("limit", ["MOST_FOR_A_PAGE", "SLOTS_FOR_A_PAGE"])
def test_a_page_leaves_a_long_recount_to_the_worker_and_says_so(
    stage, mirror, viewer, script, monkeypatch, limit
):
    stage.outage(12, dead=True)
    key = stage.sync()[0].id
    dismissing.dismiss_all(mirror.preview(Purpose.DISMISS), "Booked by hand", ACTOR)
    monkeypatch.setattr(counting, limit, 1)

    viewer.get("/incidents")
    page = viewer.get(f"/incidents/{key}")
    assert counts(page) == only(unresolved=12)
    assert "is counting the latest changes" in page.text

    script.get(f"/api/v1/incidents/{key}")
    page = viewer.get(f"/incidents/{key}")
    assert counts(page) == only(dismissed=12)
    assert "is counting" not in page.text


def test_an_incident_that_waits_for_its_recount_is_not_called_closed(stage, mirror, viewer, monkeypatch):
    stage.outage(12, dead=True)
    key = stage.sync()[0].id
    dismissing.dismiss_all(job := mirror.preview(Purpose.DISMISS), "Booked by hand", ACTOR)
    counting.catch_up()
    dismissing.undo_all(job, ACTOR)
    monkeypatch.setattr(counting, "MOST_FOR_A_PAGE", 1)

    for path in ("/incidents", "/incidents?show=open"):
        [row] = viewer.get(path).texts(f"#incident-{key}")
        assert "Closed" not in row
        assert row.endswith("12 unknown")
    assert "Closed" not in viewer.get(f"/incidents/{key}").texts("h1")[0]


def test_the_overview_counts_every_open_incident_and_names_the_newest(stage, mirror, viewer):
    stage.outage(dead=True)
    stage.sync()
    dismissing.dismiss_all(mirror.preview(Purpose.DISMISS), "Booked by hand", ACTOR)
    for _ in range(4):
        stage.traffic(1, every=900)
        stage.outage(dead=True)
    keys = [f"incident-{each.id}" for each in stage.sync()][::-1]

    overview = viewer.get("/")

    assert "4 incidents are not closed" in overview.text
    assert [each["id"] for each in overview.soup.select("#incidents [data-row]")] == keys[:3]
    assert len(viewer.get("/incidents?show=open").texts("tbody tr")) == 4
