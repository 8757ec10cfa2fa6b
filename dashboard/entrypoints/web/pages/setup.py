"""The setup guide. Everyone sees what is left, and an admin does it."""

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts import queries as accounts
from dashboard.accounts.models import Role
from dashboard.core import i18n
from dashboard.core.i18n import _
from dashboard.entrypoints.web import htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.sync import freshness
from dashboard.monitoring.setup import actions
from dashboard.monitoring.setup.guide import SetupGuide
from dashboard.monitoring.setup.models import SetupStep

blueprint = Blueprint("setup", __name__, url_prefix="/setup")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    guide = SetupGuide(scope.all_connections())
    admins = [each.email for each in accounts.users() if each.role is Role.ADMIN and not each.disabled_at]
    return htmx.render(
        "setup/index.html",
        guide=guide,
        syncs=[freshness.freshness_of(each) for each in guide.connections],
        admins=i18n.listed(admins),
    )


@blueprint.post("/skip")
@requires(Role.ADMIN)
def skip() -> ResponseReturnValue:
    actions.skip(_posted_step(), actor())
    return go_to(url_for(".index"), _("The step is skipped. You can do it later."))


@blueprint.post("/undo-skip")
@requires(Role.ADMIN)
def undo_skip() -> ResponseReturnValue:
    actions.undo_skip(_posted_step(), actor())
    return go_to(url_for(".index"))


def _posted_step() -> SetupStep:
    return request.form.get("step", type=SetupStep) or abort(400)
