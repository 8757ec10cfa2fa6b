"""The list of incidents, an incident's page, and its post-mortem."""

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue
from wtforms import StringField, TextAreaField

from dashboard.accounts.models import Role
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import forms, htmx, incident_views, post_mortem, scope
from dashboard.entrypoints.web.access import AuthMethod, actor, requires
from dashboard.entrypoints.web.charts import Chart
from dashboard.entrypoints.web.incident_views import IncidentView
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.monitoring.incidents import actions, counting, queries
from dashboard.monitoring.incidents.listing import IncidentFilter
from dashboard.providers.profile import Capability

blueprint = Blueprint("incidents", __name__, url_prefix="/incidents")
blueprint.add_app_template_filter(incident_views.title_of, "incident_title")


class NoteForm(forms.Form):
    text = TextAreaField(lazy_gettext("Add a note"))


class CancelledForm(forms.Form):
    reason = StringField(lazy_gettext("Reason"))


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    filters = IncidentFilter(scope.pairs(), wait=False)
    page = filters.page(request.args.get("cursor"), htmx.page_size())
    return htmx.render("incidents/index.html", filters=filters, page=page, waiting=filters.not_worked_out())


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> ResponseReturnValue:
    behind = counting.catch_up_if_quick([queries.get(id).endpoint])
    incident = queries.get(id)
    if incident.id != id and not htmx.is_htmx():
        return redirect(page_of(incident))
    view = IncidentView(incident, behind=incident.id in behind)
    return htmx.render(
        "incidents/show.html",
        view=view,
        incident=incident,
        endpoint=view.endpoint,
        connection=view.connection,
        chart=Chart([view.endpoint], view.chart_window) if view.connection.can(Capability.HISTORY) else None,
        note_form=forms.for_page(NoteForm),
        cancelled_form=forms.for_page(CancelledForm),
    )


@blueprint.get("/<key:id>.md")
@requires(Role.VIEWER, AuthMethod.SESSION | AuthMethod.TOKEN)
def markdown(id: int) -> Response:
    incident = incident_views.current(id)
    headers = {"Content-Disposition": f'attachment; filename="incident-{incident.id}.md"'}
    return Response(post_mortem.write(IncidentView(incident)), mimetype="text/markdown", headers=headers)


@blueprint.post("/<key:id>/notes")
@requires(Role.OPERATOR)
def add_note(id: int) -> ResponseReturnValue:
    text = forms.read(NoteForm).text.data or ""
    actions.add_note(incident := queries.get(id), text, actor())
    return go_to(page_of(incident), _("The note is added."))


@blueprint.post("/<key:id>/dismiss-cancelled")
@requires(Role.OPERATOR)
def dismiss_cancelled(id: int) -> ResponseReturnValue:
    reason = forms.read(CancelledForm).reason.data or ""
    actions.dismiss_cancelled(incident := incident_views.current(id), reason, actor(), forms.seen())
    return go_to(page_of(incident), _("The cancelled deliveries are dismissed."))


@blueprint.post("/<key:id>/undo-dismiss")
@requires(Role.OPERATOR)
def undo_dismiss(id: int) -> ResponseReturnValue:
    actions.undo_dismissal(incident := incident_views.current(id), actor(), forms.seen())
    return go_to(page_of(incident), _("The dismissal is undone."))
