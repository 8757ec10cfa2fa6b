"""Makes a check out of a judge of one endpoint."""

from collections.abc import Callable

from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts.context import EvaluationContext
from dashboard.monitoring.alerts.verdicts import DEACTIVATED, Verdict, Verdicts
from dashboard.providers.values import EndpointStatus

Check = Callable[[EvaluationContext], Verdicts]
Judge = Callable[[EvaluationContext, Endpoint], Verdict]


def at_each_endpoint(judge: Judge) -> Check:
    return lambda context: ((each.provider_id, judge(context, each)) for each in context.endpoints)


def at_each_counted_endpoint(judge: Judge) -> Check:
    """Those whose history has been read in full. Half a history would mislead."""
    return at_each_endpoint(lambda context, each: judge(context, each) if each.counted_until else None)


def until_deactivated(judge: Judge) -> Judge:
    return lambda context, each: (
        DEACTIVATED if each.status is EndpointStatus.INACTIVE else judge(context, each)
    )
