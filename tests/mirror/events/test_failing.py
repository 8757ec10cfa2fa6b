"""Capture whose address fails tells someone."""

from dashboard.mirror.events import queries
from dashboard.monitoring.alerts import evaluation
from dashboard.monitoring.alerts.models import Alert
from dashboard.operations.capture import actions


def test_an_address_that_fails_until_its_deliveries_die_is_an_alert(sim, ish, capture, catch_up, mirror):
    def alerts(*steps):
        for seconds in steps:
            catch_up(seconds)
            evaluation.evaluate()
        return [(alert.severity, str(alert.title), alert.state) for alert in mirror.all(Alert)]

    def emit():
        sim.advance(1)
        ish.emit()
        sim.settle()

    def break_it():
        capture.receiver = broken
        emit()
        emit()

    working, broken = capture.receiver, sim.add_receiver("proxy", wire=False)
    broken.fail(502)
    assert alerts(1) == []
    break_it()
    assert alerts(1, 60) == [("warning", "Capture is failing", "open")]
    ish.exhaust(capture)
    assert alerts(1, 600) == [("warning", "Capture is failing", "open")]

    capture.receiver = working
    emit()
    assert alerts(1, 300) == [("warning", "Capture is failing", "resolved")]

    break_it()
    assert alerts(1, 60) == [("warning", "Capture is failing", "open")]
    actions.turn_off(queries.current(mirror.connection), "test")
    assert alerts(1) == [("warning", "Capture is failing", "closed")]
