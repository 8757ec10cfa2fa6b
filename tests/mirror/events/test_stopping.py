"""Capture that stops at the provider tells someone."""

from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events import queries
from dashboard.monitoring.alerts import evaluation
from dashboard.monitoring.alerts.models import Alert
from dashboard.operations.capture import actions


def alerts(mirror):
    evaluation.evaluate()
    return [(alert.severity, str(alert.title), alert.state) for alert in mirror.all(Alert)]


def test_a_deactivation_outside_is_a_warning_and_the_page_says_why(ish, capture, catch_up, mirror, viewer):
    assert alerts(mirror) == []
    ish.deactivate(capture)
    catch_up()
    assert alerts(mirror) == [("warning", "Capture has stopped", "open")]
    assert "off because its endpoint was deactivated outside Hookwatch" in viewer.get("/capture").text

    actions.turn_on(mirror.connection, [], "test")
    assert alerts(mirror) == [("warning", "Capture has stopped", "resolved")]


def test_a_suspension_is_a_warning_until_capture_is_turned_off(sim, ari_capture, catch_up, mirror):
    sim.ari.suspend(ari_capture)
    catch_up()
    assert alerts(mirror) == [("warning", "Capture has stopped", "open")]
    actions.turn_off(queries.current(connections.named("ARi")), "test")
    assert alerts(mirror) == [("warning", "Capture has stopped", "closed")]
