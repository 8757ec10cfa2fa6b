"""The checklist that rotates a secret, step by step. Only `GET …/secret` ever answers with one."""

from datetime import datetime
from typing import Any

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictBool

from dashboard.accounts.models import Role
from dashboard.core.database import among
from dashboard.core.errors import BadInput, UserError
from dashboard.core.paging import newest_first
from dashboard.entrypoints.api import reading, retries
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, InConnection, Listing, Paging
from dashboard.entrypoints.api.shapes import Shape, Worded
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.pages.cutovers import MAX_LOG_BYTES
from dashboard.operations.rotation import closing, evidence, forgeries, queries, rotating, secrets, storing
from dashboard.operations.rotation.forgeries import IdVerdict
from dashboard.operations.rotation.models import Cutover, CutoverEnding, CutoverReason, CutoverStep
from dashboard.providers.errors import Unanswered

blueprint = Blueprint("api_rotations", __name__)
ONE = f"/rotations/{NUMBER}"


class RotationRow(Shape):
    id: int
    connection: str
    endpoint_id: str | None = Field(description="Null until a registration has given its endpoint.")
    reason: CutoverReason
    started_by: str
    started_at: datetime
    rotated_at: datetime | None
    stored_at: datetime | None
    closed_at: datetime | None
    ending: CutoverEnding | None

    @classmethod
    def from_cutover(cls, cutover: Cutover) -> "RotationRow":
        endpoint_id = cutover.endpoint.provider_id if cutover.endpoint else None
        return RotationRow.of(cutover, connection=cutover.connection.name, endpoint_id=endpoint_id)


class RotationDetail(RotationRow):
    step: CutoverStep
    checks: dict[str, bool] = Field(description="The preparations, and whether each is confirmed.")
    holds_secret: bool
    stored_by_command: bool = Field(description="HOOKWATCH_SECRET_COMMAND has stored the secret.")
    command_running: bool
    command_failure: Worded | None
    proof_id: str | None = Field(description="A delivery that has proved the new secret.")
    failures: dict[str, int] | None = Field(description="Deliveries that have failed since the rotation.")


class Rotations(Listing[RotationRow]):
    pass


class RotationQuery(Paging):
    endpoint: str = Field(default="", description="An endpoint's id.")


class NewRotation(Shape):
    endpoint: str


class Preparation(Shape):
    """A field that is left out stays as it is."""

    leaked: StrictBool | None = None
    checks: list[str] | None = Field(default=None, description="Those of `checks` that you confirm.")


class RotateNow(Preparation):
    again: StrictBool = Field(default=False, description="Rotate although this checklist already has.")


class Closing(Shape):
    old_secret_gone: StrictBool = False
    seen_in_logs: StrictBool = Field(default=False, description="Where the provider gives no evidence.")
    without_evidence: StrictBool = False


class ReceiverLog(Shape):
    log: str


class LoggedId(Shape):
    id: str
    line: int
    verdict: IdVerdict


class LogFindings(Shape):
    issued: int = Field(description="How many of its ids the provider issued.")
    counts: dict[IdVerdict, int] = Field(description="The other ids.")
    ids: list[LoggedId] = Field(description="The first of each verdict.")


class NewSecret(Shape):
    secret: str


@blueprint.get("/rotations")
@operation(Role.VIEWER, Rotations, query=RotationQuery)
def list_rotations() -> dict[str, Any]:
    """List rotations and registrations, newest first."""
    endpoint = dict(scope.pairs()).get("endpoint", "").strip()
    within = (
        Cutover.endpoint_id == scope.endpoint(endpoint).id
        if endpoint
        else among(Cutover.connection_id, scope.shown_connections())
    )
    page = newest_first(Cutover, Cutover.started_at, [within], *reading.paging())
    return Rotations(items=[RotationRow.from_cutover(each) for each in page.items], next=page.next).wire()


@blueprint.post("/rotations")
@operation(Role.OPERATOR, RotationDetail, status=201, query=InConnection, body=NewRotation)
def begin() -> ResponseReturnValue:
    """Open an endpoint's checklist, or get its open one. This changes nothing at the provider."""
    return created(rotating.begin(scope.endpoint(reading.body(NewRotation).endpoint), actor()))


@blueprint.get(ONE)
@operation(Role.VIEWER, RotationDetail)
def show(id: int) -> dict[str, Any]:
    """Show a rotation's step and its evidence."""
    return detail(queries.get(id))


@blueprint.post(f"{ONE}/prepare")
@operation(Role.OPERATOR, RotationDetail, body=Preparation)
def prepare(id: int) -> dict[str, Any]:
    """Save the first step's answers."""
    if (cutover := queries.get(id)).step is not CutoverStep.PREPARE:
        raise UserError("The checklist has moved on from its first step, so nothing was saved.")
    rotating.prepare(cutover, **_answers(cutover, reading.body(Preparation)))
    return detail(cutover)


@blueprint.post(f"{ONE}/rotate")
@operation(Role.OPERATOR, RotationDetail, body=RotateNow)
def rotate(id: int) -> dict[str, Any]:
    """Rotate now. The old secret stops working at once."""
    asked, cutover = reading.body(RotateNow), queries.get(id)
    answers = _answers(cutover, asked)
    if cutover.call and not (asked.again or cutover.closed_at):
        raise UserError("This checklist has already made its call. To rotate once more, set `again`.")
    rotating.prepare(cutover, **answers)
    retries.nothing_done_yet()
    rotating.rotate_now(cutover, actor(), answers["seen"])
    require_secret(cutover)
    return detail(cutover)


@blueprint.get(f"{ONE}/secret")
@operation(Role.OPERATOR, NewSecret)
def reveal(id: int) -> dict[str, Any]:
    """Get the new secret, with the token that asked for it, until it is confirmed as stored. It is audited."""
    if secret := secrets.reveal(queries.get(id), actor()):
        return NewSecret(secret=secret).wire()
    raise UserError("This rotation holds no secret for this token.")


@blueprint.post(f"{ONE}/stored")
@operation(Role.OPERATOR, RotationDetail)
def confirm_stored(id: int) -> dict[str, Any]:
    """Confirm that the secret is stored. Hookwatch wipes its copy."""
    secrets.confirm_stored(cutover := queries.get(id), actor())
    return detail(cutover)


@blueprint.post(f"{ONE}/run-command")
@operation(Role.OPERATOR, RotationDetail)
def run_command(id: int) -> dict[str, Any]:
    """Hand the secret to HOOKWATCH_SECRET_COMMAND again, after that failed."""
    storing.run_again(cutover := queries.get(id), actor())
    _require_handed_over(cutover)
    return detail(cutover)


@blueprint.post(f"{ONE}/take")
@operation(Role.OPERATOR, RotationDetail)
def take(id: int) -> dict[str, Any]:
    """Let this token get a secret that the command failed to store, or that another token was given."""
    secrets.take(cutover := queries.get(id), actor())
    return detail(cutover)


@blueprint.post(f"{ONE}/log")
@operation(Role.OPERATOR, LogFindings, body=ReceiverLog, max_bytes=MAX_LOG_BYTES)
def review_log(id: int) -> dict[str, Any]:
    """After a leak, name the delivery ids in the receiver's log that the provider never issued."""
    review = forgeries.review_log(queries.get(id), reading.body(ReceiverLog).log, actor())
    return LogFindings(
        issued=review.issued,
        counts={verdict: found.count for verdict, found in review.others.items()},
        ids=[
            LoggedId(id=logged, line=line, verdict=verdict)
            for verdict, found in review.others.items()
            for logged, line in found.first_lines
        ],
    ).wire()


@blueprint.post(f"{ONE}/close")
@operation(Role.OPERATOR, RotationDetail, body=Closing)
def close(id: int) -> dict[str, Any]:
    """Finish the checklist, with the best evidence that there is."""
    closing.close(cutover := queries.get(id), actor(), **reading.body(Closing).model_dump())
    return detail(cutover)


@blueprint.post(f"{ONE}/abandon")
@operation(Role.OPERATOR, RotationDetail)
def abandon(id: int) -> dict[str, Any]:
    """Put away a checklist that holds no new secret."""
    closing.abandon(cutover := queries.get(id), actor())
    return detail(cutover)


@blueprint.post(f"{ONE}/clear")
@operation(Role.OPERATOR, RotationDetail)
def clear_doubt(id: int) -> dict[str, Any]:
    """End the warning about a rotation that was closed in doubt, on your word that deliveries verify."""
    closing.clear_doubt(cutover := queries.get(id), actor())
    return detail(cutover)


def require_secret(cutover: Cutover) -> None:
    """A script goes by the status, so a call whose secret did not get where it should is never a success."""
    if failed := cutover.failed_try:
        raise UserError(f"The secret is unchanged. {failed.error}")
    if not cutover.answered:
        raise Unanswered(
            f"No secret came back, but the call may have been carried out. See {_path(cutover)}."
        )
    _require_handed_over(cutover)


def _require_handed_over(cutover: Cutover) -> None:
    if failure := cutover.command_failure:
        raise UserError(
            f"The new secret is in force, but is not stored. {failure} It waits at {_path(cutover)}."
        )


def _path(cutover: Cutover) -> str:
    return url_for("api_rotations.show", id=cutover.id)


def created(cutover: Cutover) -> ResponseReturnValue:
    return detail(cutover), 201, {"Location": _path(cutover)}


def detail(cutover: Cutover) -> dict[str, Any]:
    proof_id, counts = cutover.proof_id, cutover.final_counts
    if not cutover.closed_at:
        proof, failures = evidence.proof(cutover), evidence.failures(cutover)
        proof_id, counts = proof.provider_id if proof else None, failures.counts if failures else None
    return RotationDetail.of(
        cutover,
        **dict(RotationRow.from_cutover(cutover)),
        checks={name: name in cutover.checks for name in rotating.checks_for(cutover)},
        proof_id=proof_id,
        failures=counts,
    ).wire()


def _answers(cutover: Cutover, asked: Preparation) -> dict[str, Any]:
    """The arguments of `rotating.prepare`."""
    if set(asked.checks or ()) - set(rotating.CHECKS_WITH_OVERLAP):
        raise BadInput(f"The checks are {', '.join(rotating.CHECKS_WITH_OVERLAP)}.")
    stored = rotating.answers(cutover)
    return {
        "leaked": stored["leaked"] if asked.leaked is None else asked.leaked,
        "checks": cutover.checks if asked.checks is None else asked.checks,
        "seen": reading.as_read({**stored, **cutover.progress}),
    }
