"""An alert leads to its incident, and is dated from that incident's first failure."""

from dashboard.monitoring.incidents import periodic_tasks
from dashboard.monitoring.incidents.models import Incident
from tests.monitoring.alerts.conftest import fresh_watcher, listener, watcher  # noqa: F401

# ruff: noqa: F811


def link_in(notice):
    return next(line for line in notice.splitlines() if line.startswith("See it")).partition(":8000")[2]


def test_the_link_lands_on_the_incident_where_the_alert_can_be_acknowledged(
    watcher, receiver, operator, mirror
):
    watcher.outage(receiver)
    page = operator.get(link_in(watcher.text)).press("Acknowledge")
    [incident], alert = mirror.all(Incident), watcher.alert("failing")
    assert (alert.acknowledged_by, incident.alerted_at) == ("operator@example.com", alert.opened_at)
    mirror.rotate(shop := watcher.sim.ishtaran.endpoints()[0])
    receiver.secret = shop.secret
    watcher.recovery(receiver)
    periodic_tasks.run_all()
    steps = operator.get(page.url).texts("#timeline li > p:first-child")
    order = [
        "first delivery failed",
        "Alert “Endpoint failing”",
        "operator@example.com",
        "rotated",
        "working again",
    ]
    places = [next(place for place, step in enumerate(steps) if words in step) for words in order]
    assert places == sorted(set(places))


def test_a_relapse_is_dated_from_its_own_first_failure_and_leads_to_its_own_incident(
    watcher, receiver, mirror
):
    watcher.outage(receiver)
    watcher.recovery(receiver)
    periodic_tasks.run_all()
    watcher.after(300, 300, 1200)
    watcher.outage(receiver)
    first, second = mirror.all(Incident)
    assert watcher.alert("failing").relapses == 1
    assert link_in(watcher.text) == f"/incidents/{second.id}"
    assert f"Since {second.started_at:%Y-%m-%d %H:%M} UTC" in watcher.text
    assert (second.started_at - first.started_at).total_seconds() > 1800


def test_a_flap_keeps_the_incident_and_its_start(watcher, receiver, mirror):
    watcher.outage(receiver)
    watcher.recovery(receiver)
    periodic_tasks.run_all()
    watcher.after(120, 120)
    watcher.outage(receiver)
    [incident] = mirror.all(Incident)
    assert (incident.ended_at, watcher.alert("failing").since) == (None, incident.started_at)


def test_an_alert_about_an_old_incidents_dead_letters_can_be_acknowledged_where_it_leads(
    watcher, receiver, operator
):
    """Hookwatch was not running, so nothing told of them until days later."""
    receiver.fail(503)
    watcher.sim.advance(1)
    watcher.emit(2)
    watcher.sim.advance(6 * 3600)
    receiver.mend()
    watcher.emit()
    watcher.sim.advance(2 * 86400)
    watcher.after(1, 3600)

    page = operator.get(link_in(watcher.text))

    assert page.url == "/incidents/1"
    assert "operator@example.com" in page.press("Acknowledge").texts("#timeline")[0]
