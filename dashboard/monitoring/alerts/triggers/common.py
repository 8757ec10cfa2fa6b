"""What several triggers share."""

from collections.abc import Callable
from dataclasses import replace

from dashboard.core.messages import Message
from dashboard.mirror.deliveries import dismissals
from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.context import Case
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.verdicts import Clear, Trouble, Verdict
from dashboard.monitoring.health.findings import Finding
from dashboard.monitoring.health.messages import sentences
from dashboard.monitoring.health.messages.deliveries import dismissed
from dashboard.providers.values import EndpointStatus

EndpointTrigger = Callable[[Case, EndpointStats], Verdict]

DEACTIVATED = Clear(messages.endpoint_deactivated(), recovered=False)
MEANT = Clear(messages.meant(), recovered=False)


def at_an_endpoint(trigger: EndpointTrigger) -> Callable[[Case], Verdict]:
    return lambda case: trigger(case, case.stats) if case.stats else None


def at_a_counted_endpoint(trigger: EndpointTrigger) -> Callable[[Case], Verdict]:
    """One whose history has been read in full. Half a history would mislead."""
    return at_an_endpoint(lambda case, stats: trigger(case, stats) if stats.endpoint.counted_until else None)


def until_deactivated(trigger: EndpointTrigger) -> EndpointTrigger:
    return lambda case, stats: (
        DEACTIVATED if stats.endpoint.status is EndpointStatus.INACTIVE else trigger(case, stats)
    )


def unless_meant(finding: Finding) -> Trouble:
    """For a rule that ends when it is acknowledged."""
    return Trouble(replace(finding, advice=sentences([finding.advice, messages.acknowledge_if_meant()])))


def all_resolved(reason: Message, stats: EndpointStats, alert: Alert) -> Clear:
    """So that the end of an alert is never taken to mean that a dismissed event reached the app."""
    count = dismissals.count_dead_letters_since(stats.endpoint, alert.since)
    return Clear(sentences([reason, dismissed(count)]) if count else reason)
