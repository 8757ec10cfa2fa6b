"""Alerts on the overview, in the title and on their own pages."""

import re

import pytest

from dashboard.monitoring.alerts import channels, queries

FAILING = "shop.example.com/hooks is failing"


def save_rules(admin, **changes):
    page = admin.get("/alerts/rules")
    selected = {each["name"]: each.select_one("[selected]")["value"] for each in page.main.select("select")}
    return page.press(
        "Save the rules", **selected | {name.replace("__", "."): v for name, v in changes.items()}
    )


def test_the_overview_counts_an_alert_and_does_not_say_it_twice(watcher, receiver, viewer):
    watcher.outage(receiver)
    page = viewer.get("/")
    assert page.texts("title") == ["(1) Overview · Hookwatch"]
    assert page.texts("#alert-tally") == ["1 critical 1 alert to acknowledge"]
    assert page.texts("#findings .title") == [FAILING]


def test_the_overview_gives_no_all_clear_beside_a_critical_alert(watcher, ish, viewer):
    assert viewer.get("/").texts(".all-clear")
    ish.add_endpoint("https://stranger.example.com/<b>in")
    watcher.after(1)
    page = viewer.get("/")
    assert page.texts("#findings .title") == ["stranger.example.com/<b>in was registered outside Hookwatch"]
    assert page.texts(".all-clear") == []


def test_the_links_of_a_notice_lead_to_the_incident_and_the_alert(watcher, receiver, viewer):
    watcher.outage(receiver)
    incident, alert = (viewer.get(line.partition(":8000")[2]) for line in watcher.text.splitlines()[-2:])
    listed = incident.follow("2 deliveries are retrying.")
    assert len(listed.main.select("tbody tr[data-row]")) == 2
    assert FAILING in alert.text
    assert alert.buttons == ["Investigate"]


class TestUnderAPath:
    SITE = "https://example.com/ops"

    @pytest.fixture
    def connection_settings(self, connection_settings):
        return connection_settings | {"public_url": self.SITE}

    def test_every_link_of_a_notice_has_the_path_once(self, watcher, receiver):
        watcher.outage(receiver, error="Cannot digest apples")
        watcher.recovery(receiver)
        watcher.after(300)
        channels.send_test(queries.channels()[0], "test")
        text = " ".join(notice["message"] for notice in watcher.listener.notices)
        pages = [link.removeprefix(self.SITE).partition("?")[0] for link in re.findall(r"http\S+", text)]
        assert pages == ["/incidents/1", "/alerts/1", "/alerts/1", "/alerts"]
        assert "other-" not in text


def test_an_alerts_own_link_keeps_the_path_that_hookwatch_is_served_under(watcher, receiver, viewer):
    watcher.outage(receiver)
    page = viewer.get("/alerts/1", environ_overrides={"SCRIPT_NAME": "/ops"})
    assert page.main.select_one("a.button.primary")["href"] == "/ops/incidents/1"


def test_a_past_alert_keeps_its_history(watcher, receiver, operator):
    watcher.outage(receiver)
    stale = operator.get("/alerts")
    watcher.recovery(receiver)
    watcher.after(300)
    assert "That alert is already over." in stale.press("Acknowledge").text

    page = operator.get("/alerts/past").follow(FAILING)
    assert [step.partition(".")[0] for step in page.texts("#history li")] == [
        "Opened",
        "Recovering",
        "Resolved",
    ]
    assert page.texts("#notices .badge") == ["Sent", "Sent"]
    assert page.texts("title") == ["Alert 1 · Hookwatch"]


def test_an_empty_list_says_when_nothing_is_checking(watcher, sim, viewer):
    assert "not being checked" not in viewer.get("/alerts").text
    sim.advance(61)
    assert "The rules are not being checked" in viewer.get("/alerts").text


def test_an_admin_changes_a_threshold_and_a_severity(watcher, mirror, receiver, admin):
    save_rules(admin, failing__seconds=" 1,200 ", failing__severity="warning")
    assert watcher.outage(receiver) == []
    assert watcher.after(1140) == [f"Warning: {FAILING}"]
    assert [str(entry.detail) for entry in mirror.audit("alert_rule.change")] == [
        "“Endpoint failing” is on. Warning; Events: 2; Seconds failing: 1,200."
    ]

    save_rules(admin, failing__events="500")
    assert watcher.after(1, 600) == []
    save_rules(admin, failing__enabled=None, stuck__enabled=None)
    assert watcher.after(1) == [f"Closed: {FAILING}"]


@pytest.mark.parametrize("typed", ["1,5", "99999"])
def test_a_bad_threshold_saves_nothing_and_loses_nothing(admin, mirror, typed):
    page = save_rules(admin, failing__seconds=typed, old_secret__days="30")
    assert "Endpoint failing: “Seconds failing” must be a whole number from 0 to 7,200." in page.text
    assert page.soup.find(attrs={"name": "old_secret.days"})["value"] == "30"
    assert mirror.audit("alert_rule.change") == []


def test_viewers_only_look_and_operators_set_nothing_up(watcher, receiver, viewer, operator):
    watcher.outage(receiver)
    assert viewer.post("/alerts/1/acknowledge").status == 403
    assert [operator.get(url).status for url in ("/alerts/rules", "/alerts/channels")] == [403, 403]
    assert operator.post("/alerts/1/mute", minutes="soon").status == 400
    assert watcher.alert("failing").state == "open"
