"""The checklist that rotates a secret."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.deliveries import health
from dashboard.lifecycle import evidence, queries, rotating, secrets
from dashboard.lifecycle.models import Cutover, Step
from dashboard.web import access, htmx
from dashboard.web.access import actor, requires
from dashboard.web.links import page_of
from dashboard.web.replies import go_back, go_to

blueprint = Blueprint("cutovers", __name__, url_prefix="/rotations/<key:id>")


@blueprint.get("")
@requires(Role.VIEWER)
def show(id: int) -> str:
    """A refresh never carries the secret: it is sent once for each load of the page, and that is audited."""
    cutover = queries.get(id)
    whole_page = request.method == "GET" and not htmx.is_htmx()
    deployed = cutover.step in (Step.STORE, Step.DEPLOY) or (cutover.closed_at and cutover.stored_at)
    return htmx.render(
        "cutovers/show.html",
        secret=secrets.reveal(cutover, actor()) if whole_page and access.may(Role.OPERATOR) else None,
        cutover=cutover,
        connection=cutover.connection,
        checks=rotating.checks_for(cutover),
        health=health.of([cutover.endpoint])[0] if cutover.endpoint else None,
        proof=evidence.proof(cutover) if deployed and not cutover.closed_at else None,
        aftermath=evidence.aftermath(cutover) if deployed else None,
    )


@blueprint.post("/prepare")
@requires(Role.OPERATOR)
def prepare(id: int) -> ResponseReturnValue:
    _save_preparations(queries.get(id))
    return go_back()


@blueprint.post("/rotate")
@requires(Role.OPERATOR)
def rotate(id: int) -> ResponseReturnValue:
    cutover = queries.get(id)
    _save_preparations(cutover)
    rotating.rotate(cutover, request.form.get("tries", -1, type=int), actor())
    return go_to(page_of(cutover))


@blueprint.post("/stored")
@requires(Role.OPERATOR)
def confirm_stored(id: int) -> ResponseReturnValue:
    cutover = queries.get(id)
    secrets.confirm_stored(cutover, request.form.get("call", 0, type=int), actor())
    return go_to(page_of(cutover))


@blueprint.post("/close")
@requires(Role.OPERATOR)
def close(id: int) -> ResponseReturnValue:
    cutover = queries.get(id)
    form = request.form
    rotating.close(
        cutover,
        actor(),
        old_secret_gone="gone" in form,
        without_evidence="without_evidence" in form,
        seen_in_logs="seen" in form,
    )
    return go_to(page_of(cutover))


@blueprint.post("/abandon")
@requires(Role.OPERATOR)
def abandon(id: int) -> ResponseReturnValue:
    cutover = queries.get(id)
    rotating.abandon(cutover, actor())
    return go_to(page_of(cutover.endpoint or cutover), "The checklist is closed.")


def _save_preparations(cutover: Cutover) -> None:
    rotating.prepare(
        cutover, leaked=request.form.get("reason") == "leaked", checks=request.form.getlist("check")
    )
