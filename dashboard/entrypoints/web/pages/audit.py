"""The audit log."""

from flask import Blueprint, render_template, request

from dashboard.accounts.models import Role
from dashboard.audit import queries
from dashboard.audit.models import Outcome
from dashboard.core.parameters import Parameters
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import requires

blueprint = Blueprint("audit", __name__)


def filters(*, in_form: bool = False) -> queries.AuditFilter:
    connection = scope.connection()
    return queries.AuditFilter(
        Parameters(scope.pairs(), queries.FILTERS, in_form=in_form), connection.id if connection else None
    )


def connection_names() -> dict[int | None, str]:
    return {connection.id: connection.name for connection in scope.all_connections()}


@blueprint.get("/audit")
@requires(Role.VIEWER)
def index() -> str:
    chosen = filters(in_form=True)
    return render_template(
        "audit.html",
        page=chosen.page(request.args.get("cursor")),
        given=chosen.parameters,
        choices={"actor": queries.actors(), "action": queries.actions(), "outcome": list(Outcome)},
        names=connection_names(),
    )
