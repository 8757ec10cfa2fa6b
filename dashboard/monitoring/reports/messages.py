"""What is stored about reports."""

from decimal import Decimal

from dashboard.core.i18n import _
from dashboard.core.messages import message
from dashboard.monitoring.reports.goals import Goal


@message("report.target_set")
def target_set(limits: dict[Goal, Decimal]) -> str:
    return "; ".join(f"{goal.spec.label}: {value}" for goal, value in limits.items()) or _(
        "There is no target."
    )
