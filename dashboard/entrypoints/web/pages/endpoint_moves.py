"""The checklist that moves an endpoint, and the list of the events that both endpoints were sent."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from wtforms import StringField
from wtforms.validators import InputRequired

from dashboard.accounts.models import Role
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _, lazy_gettext, ngettext
from dashboard.entrypoints.web import cutover_views, endpoint_move_views, forms, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.events import queries as captures
from dashboard.operations.endpoint_moves import actions, arriving, overlap, queries
from dashboard.operations.endpoint_moves.progress import MoveProgress

blueprint = Blueprint("endpoint_moves", __name__)
MOVE = "/endpoint-moves/<key:id>"


class DestinationForm(forms.Form):
    endpoint = StringField(lazy_gettext("Endpoint"), [InputRequired()], default="")


class FinishForm(forms.Form):
    reason = StringField(lazy_gettext("Reason"), default="")


@blueprint.post("/endpoints/<id>/move")
@requires(Role.OPERATOR)
def begin(id: str) -> ResponseReturnValue:
    return go_to(page_of(actions.begin(scope.endpoint(id), actor())))


@blueprint.get(MOVE)
@requires(Role.VIEWER)
def show(id: int) -> str:
    """The new endpoint's secret and evidence are those of its cutover, and so are their templates."""
    move = queries.get(id)
    setup = None if move.closed_at else queries.setup_of(move)
    context = cutover_views.context(setup) if setup else {"connection": move.old.connection}
    return htmx.render(
        "endpoint_moves/show.html",
        **context,
        **endpoint_move_views.context(MoveProgress(move)),
        finish_form=forms.for_page(FinishForm),
    )


@blueprint.get(f"{MOVE}/overlap")
@requires(Role.VIEWER)
def shared_events(id: int) -> str:
    move = queries.get(id)
    if move.new is None:
        raise NotFound(_("This move has no new endpoint yet."))
    return render_template(
        "endpoint_moves/overlap.html",
        move=move,
        connection=move.old.connection,
        page=overlap.page(move.old, move.new, request.args.get("cursor")),
        capturing=captures.current(move.old.connection) is not None,
    )


@blueprint.post(f"{MOVE}/choose")
@requires(Role.OPERATOR)
def choose(id: int) -> ResponseReturnValue:
    form, move = forms.read(DestinationForm), queries.get(id)
    actions.choose(move, form.endpoint.data or "", actor(), forms.seen())
    return go_to(page_of(move))


@blueprint.post(f"{MOVE}/retire")
@requires(Role.OPERATOR)
def retire(id: int) -> ResponseReturnValue:
    actions.retire(move := queries.get(id), actor(), forms.seen())
    return go_to(page_of(move))


@blueprint.post(f"{MOVE}/arrived")
@requires(Role.OPERATOR)
def close_arrived(id: int) -> ResponseReturnValue:
    closed = arriving.close_arrived(move := queries.get(id), actor(), forms.seen())
    if not closed:
        return go_to(page_of(move), _("None is known to have arrived, so none was closed."))
    done = ngettext("%(num)s event was closed as arrived.", "%(num)s events were closed as arrived.", closed)
    return go_to(page_of(move), done)


@blueprint.post(f"{MOVE}/reopen")
@requires(Role.OPERATOR)
def reopen_arrived(id: int) -> ResponseReturnValue:
    arriving.reopen_arrived(move := queries.get(id), actor(), forms.seen())
    return go_to(page_of(move), _("They are in the backlog again."))


@blueprint.post(f"{MOVE}/finish")
@requires(Role.OPERATOR)
def finish(id: int) -> ResponseReturnValue:
    form, move = forms.read(FinishForm), queries.get(id)
    actions.finish(move, actor(), form.reason.data or "", forms.seen())
    return go_to(page_of(move))


@blueprint.post(f"{MOVE}/abandon")
@requires(Role.OPERATOR)
def abandon(id: int) -> ResponseReturnValue:
    actions.abandon(move := queries.get(id), actor(), forms.seen())
    return go_to(page_of(move))
