"""The all-clear as people are shown it, on a page or in a metric."""

from collections.abc import Iterable

from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.rules import Severity
from dashboard.monitoring.health.situation import Situation


def is_all_clear(situation: Situation, open_alerts: Iterable[Alert]) -> bool:
    return not holds_back_good_news(open_alerts) and situation.all_clear


def holds_back_good_news(open_alerts: Iterable[Alert]) -> bool:
    """Whether a critical alert is waiting for someone to take it. Good news beside it would be misread."""
    return any(each.severity is Severity.CRITICAL and each.state == "open" for each in open_alerts)
