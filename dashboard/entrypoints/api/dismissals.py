"""Dismissing dead letters, one or many, and deliveries in doubt. None of it reaches the provider."""

from datetime import datetime
from typing import Any

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.api import job_shapes, reading, retries
from dashboard.entrypoints.api.job_shapes import DeadLetterChoice, LeftOut, started_job
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, InConnection, WithReason
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.protection import MAX_CHOICE_BYTES
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery
from dashboard.operations.recovery import dismissing, dismissing_deliveries, outcomes
from dashboard.operations.recovery.models import Job, Purpose
from dashboard.operations.recovery.outcomes import ItemOutcome

blueprint = Blueprint("api_dismissals", __name__)


class NewDismissal(DeadLetterChoice, WithReason):
    """Give one of `ids` and `filter`."""


class DismissalJob(Shape):
    id: int
    connection: str
    reason: str
    total: int
    dismissed: int = Field(description="How many are still dismissed by it.")
    undone: int
    left_out: list[LeftOut]
    started_at: datetime


class DeadLetterStanding(Shape):
    id: str
    connection: str
    state: ChainState


class DeliveryStanding(Shape):
    id: str
    connection: str
    dismissed: bool


@blueprint.post("/dismissals")
@operation(
    Role.OPERATOR, DismissalJob, status=201, query=InConnection, body=NewDismissal, max_bytes=MAX_CHOICE_BYTES
)
def dismiss_many() -> ResponseReturnValue:
    """Dismiss dead letters in bulk."""
    asked = reading.body(NewDismissal)
    if asked.ids is not None and asked.filter is not None:
        raise BadInput("Give only one of ids and filter.")
    job = asked.preview(Purpose.DISMISS)
    retries.nothing_done_yet()
    dismissing.dismiss_all(job, asked.reason, actor())
    dismissing.finish(job)
    return _job(job), 201, {"Location": url_for(".show", id=job.id)}


@blueprint.get(f"/dismissals/{NUMBER}")
@operation(Role.VIEWER, DismissalJob)
def show(id: int) -> dict[str, Any]:
    """Show a bulk dismissal."""
    return _job(started_job(id, Purpose.DISMISS))


@blueprint.post(f"/dismissals/{NUMBER}/undo")
@operation(Role.OPERATOR, DismissalJob)
def undo_many(id: int) -> dict[str, Any]:
    """Reopen the dead letters that a bulk dismissal still has dismissed."""
    dismissing.undo_all(job := started_job(id, Purpose.DISMISS), actor())
    dismissing.finish(job)
    return _job(job)


@blueprint.post("/dead-letters/<id>/dismiss")
@operation(Role.OPERATOR, DeadLetterStanding, query=InConnection, body=WithReason)
def dismiss(id: str) -> dict[str, Any]:
    """Dismiss a dead letter."""
    dismissing.dismiss(chain := scope.dead_letter(id), reading.body(WithReason).reason, actor())
    return _chain(chain)


@blueprint.post("/dead-letters/<id>/undo-dismiss")
@operation(Role.OPERATOR, DeadLetterStanding, query=InConnection)
def undo(id: str) -> dict[str, Any]:
    """Reopen a dismissed dead letter."""
    dismissing.undo(chain := scope.dead_letter(id), actor())
    return _chain(chain)


@blueprint.post("/deliveries/<id>/dismiss")
@operation(Role.OPERATOR, DeliveryStanding, query=InConnection, body=WithReason)
def dismiss_delivery(id: str) -> dict[str, Any]:
    """Dismiss a delivery whose outcome the provider will not tell."""
    dismissing_deliveries.dismiss(delivery := scope.delivery(id), reading.body(WithReason).reason, actor())
    return _delivery(delivery)


@blueprint.post("/deliveries/<id>/undo-dismiss")
@operation(Role.OPERATOR, DeliveryStanding, query=InConnection)
def undo_delivery(id: str) -> dict[str, Any]:
    """Undo a delivery's dismissal."""
    dismissing_deliveries.undo(delivery := scope.delivery(id), actor())
    return _delivery(delivery)


def _job(job: Job) -> dict[str, Any]:
    counts = outcomes.progress(job).counts
    return DismissalJob.of(
        job,
        connection=job.connection.name,
        reason=job.dismissal.reason if job.dismissal else "",
        dismissed=counts[ItemOutcome.DISMISSED],
        undone=counts[ItemOutcome.UNDONE],
        left_out=job_shapes.left_out(job),
    ).wire()


def _chain(chain: Chain) -> dict[str, Any]:
    name = chain.endpoint.connection.name
    return DeadLetterStanding(id=chain.public_id, connection=name, state=chain.state).wire()


def _delivery(delivery: Delivery) -> dict[str, Any]:
    name, dismissed = delivery.endpoint.connection.name, delivery.dismissal is not None
    return DeliveryStanding(id=delivery.provider_id, connection=name, dismissed=dismissed).wire()
