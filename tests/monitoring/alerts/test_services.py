"""Each service that Hookwatch names gets what it can take, and a paging service one incident for each alert."""

from contextlib import ExitStack

import pytest
from pydantic import SecretStr

from dashboard.core.database import db
from dashboard.core.encryption import seal
from dashboard.monitoring.alerts import channels, fitting, pagers, policy, queries, services
from dashboard.monitoring.alerts.channel_models import Tone
from dashboard.monitoring.alerts.notices import NoticeText
from dashboard.monitoring.alerts.rules import Rule, Severity
from tests.support.pagers import CHATS, KEY, PAGERS, TEAMS_HOST, StandIn

SITE = "http://127.0.0.1:8000"


@pytest.fixture
def stand_in(monkeypatch):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(StandIn(name, monkeypatch))


def add(service):
    return channels.add(channels.ChannelDetails(service.url, "Pager"), "test")


def plain(text):
    return text.replace("\\", "").replace("&nbsp;", " ")


def test_every_paging_service_has_a_stand_in():
    assert {services.name_of(url) for url, *_ in PAGERS.values()} == set(pagers.KEY_ATTRIBUTES)


@pytest.mark.parametrize("name", PAGERS)
def test_a_pager_has_one_incident_for_each_alert_and_none_for_a_test(watcher, stand_in, ish, receiver, name):
    channels.send_test(add(pager := stand_in(name)), "test")
    assert [event.closes for event in pager.events] == [False, True]
    assert pager.open == {}

    watcher.outage(receiver)
    ish.add_endpoint("https://stranger.example.com/in")
    watcher.after(1, 1800)  # With a reminder of the first.
    failing, registered = (watcher.alert(rule).thread_key for rule in ("failing", "registered"))
    assert list(pager.open) == [failing, registered]
    assert f"{SITE}/alerts/1" in plain(pager.open[failing].text)

    watcher.recovery(receiver)
    watcher.after(300)
    assert list(pager.open) == [registered]
    watcher.turn_off("registered")
    watcher.after(1)
    assert (pager.open, pager.refusals) == ({}, [])


@pytest.mark.parametrize(
    ("name", "urgencies"),
    [
        ("PagerDuty", ["critical", "warning", "info"]),
        ("Opsgenie", ["P1", "P3", "P5"]),
        ("Jira", ["P1", "P3", "P5"]),
        ("Splunk On-Call", ["CRITICAL", "WARNING", "INFO"]),
    ],
)
def test_a_severity_becomes_the_services_own(watcher, stand_in, ish, name, urgencies):
    add(pager := stand_in(name))
    for severity in Severity:
        policy.save({Rule.REGISTERED: policy.Setting(True, severity, {})}, "test")
        ish.add_endpoint(f"https://{severity}.example.com/in")
        watcher.after(1)
    assert [event.urgency for event in pager.events] == urgencies


@pytest.mark.parametrize("name", ["PagerDuty", "Opsgenie", "Splunk On-Call", *CHATS])
def test_a_long_summary_is_cut_to_fit_and_keeps_its_link(fresh_watcher, stand_in, ish, name):
    add(service := stand_in(name))
    for number in range(6):
        ish.add_delivery(ish.add_endpoint(f"https://{'ledger.' * 15}example.com/{number}"))
    fresh_watcher.after(0)
    [event] = service.events
    assert "The first import found 12 alerts" in plain(event.text)
    assert f"What to do about each: {SITE}/alerts?connection=Ishtaran" in plain(event.text)
    assert service.refusals == []


def test_a_summarys_incident_closes_with_the_last_of_its_alerts(watcher, stand_in, ish, receiver):
    watcher.outage(receiver)
    ish.add_endpoint("https://stranger.example.com/in")
    watcher.after(1)
    add(pager := stand_in("PagerDuty"))
    watcher.turn_off("registered")
    watcher.after(1)
    assert len(pager.open) == len(pager.events) == 1
    watcher.recovery(receiver)
    watcher.after(300)
    assert pager.open == {}


def test_a_close_that_fails_is_not_counted_as_sent(watcher, stand_in, receiver):
    add(pager := stand_in("Opsgenie"))
    watcher.outage(receiver)
    pager.status = 503
    watcher.recovery(receiver)
    watcher.after(300)
    assert queries.waiting().total() == len(pager.open) == 1
    pager.status = 202
    watcher.after(60)
    assert pager.open == {}


def test_the_teams_url_that_was_once_advised_reaches_the_current_address(app, stand_in):
    teams = stand_in("Teams")
    channels.send_test(
        channels.add(channels.ChannelDetails(f"workflows://{TEAMS_HOST}/abc123/{KEY}"), "test"), "test"
    )
    assert "A test from Hookwatch" in teams.events[0].text


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        (f"spike://{KEY}", "cannot close an incident at Spike.sh"),
        (f"https://hooks.spike.sh/{KEY}/push-events", "cannot close an incident at Spike.sh"),
        (f"betterstack://{KEY}/oncall@example.com", "cannot close an incident at Better Stack"),
        (f"xmatters://{KEY}@example.xmatters.com/01234567-89ab-4def-8123-456789abcdef", "at xMatters"),
        (f"https://connect.signl4.com/webhook/{KEY}", "Use a URL like signl4://team-secret"),
        (f"https://events.pagerduty.com/integration/{KEY}/enqueue", "Use a URL like pagerduty://"),
        (f"https://example.webhook.office.com/webhookb2/{KEY}", "Microsoft has retired"),
    ],
)
def test_a_service_that_would_page_for_a_recovery_or_is_retired_is_refused(admin, url, reason):
    page = admin.get("/alerts/channels/new").press("Add the channel", url=url)
    assert reason in page.refusal
    assert KEY not in page.html
    assert queries.channels() == []


@pytest.mark.parametrize("source", ["an earlier release", "the settings"])
def test_such_a_service_that_is_already_in_use_gets_alerts_but_no_endings(
    fresh_watcher, app, settings, stand_in, shop, receiver, admin, monkeypatch, source
):
    watcher, spike = fresh_watcher, stand_in("Spike.sh")
    if source == "the settings":
        monkeypatch.setitem(vars(settings), "alert_urls", SecretStr(spike.url))
    else:
        queries.channels()[0].url = seal(spike.url)
        db.session.commit()
    watcher.after(0)
    watcher.outage(receiver)
    watcher.recovery(receiver)
    watcher.after(300)
    assert [event.text.partition(":")[0] for event in spike.events] == ["Critical"]
    assert "Replace this channel. Hookwatch cannot close an incident" in admin.get("/alerts/channels").text
    assert "Not sent" in admin.get("/alerts/1").texts("#notices .badge")


@pytest.mark.parametrize("limit", [40, 100, 160, 400])
@pytest.mark.parametrize("title_limit", [0, 30])
def test_the_last_link_outlasts_everything_else(limit, title_limit):
    link = f"{SITE}/alerts/1"
    body = f"{'Conexão ' * 100}\nSee it: {SITE}/{'x' * 100}\nAcknowledge or mute: {link}"
    limits = fitting.TextLimits(title_limit, limit + fitting.TITLE_MARKUP, shared=True)
    fitted = fitting.fit(NoticeText(Tone.CRITICAL, "Critical: " + "é" * 50, body), limits)
    assert fitted.body.endswith(link)
    assert fitted.title.startswith("Crit")
    assert len((fitted.title + fitted.body).encode()) <= limit
    assert len(fitted.title.encode()) <= (title_limit or limit)
