"""Makes a check out of a judge of one endpoint."""

from collections.abc import Callable

from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.alerts.context import Scene
from dashboard.monitoring.alerts.verdicts import DEACTIVATED, Verdict, Verdicts
from dashboard.providers.values import EndpointStatus

Check = Callable[[Scene], Verdicts]
Judge = Callable[[Scene, Endpoint], Verdict]


def at_each_endpoint(judge: Judge) -> Check:
    return lambda scene: ((each.provider_id, judge(scene, each)) for each in scene.endpoints)


def at_each_counted_endpoint(judge: Judge) -> Check:
    """Those whose history has been read in full. Half a history would mislead."""
    return at_each_endpoint(lambda scene, each: judge(scene, each) if each.counted_until else None)


def until_deactivated(judge: Judge) -> Judge:
    return lambda scene, each: DEACTIVATED if each.status is EndpointStatus.INACTIVE else judge(scene, each)
