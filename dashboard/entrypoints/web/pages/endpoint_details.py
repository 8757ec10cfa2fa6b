"""An endpoint's name, owner and runbook."""

from dataclasses import asdict

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from wtforms import StringField

from dashboard.accounts.models import Role
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import forms, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.endpoints import details
from dashboard.mirror.endpoints.details import EndpointDetails
from dashboard.mirror.endpoints.models import LABEL_LENGTH

blueprint = Blueprint("endpoint_details", __name__)


class DetailsForm(forms.Form):
    name = StringField(
        lazy_gettext("Name"),
        description=lazy_gettext("Such as “Ledger”. Pages and notifications show it in place of the URL."),
        render_kw={"maxlength": LABEL_LENGTH},
    )
    owner = StringField(
        lazy_gettext("Owner"),
        description=lazy_gettext("The team or person who fixes it."),
        render_kw={"maxlength": details.MAX_OWNER},
    )
    runbook_url = StringField(
        lazy_gettext("Runbook"), description=lazy_gettext("A link to what to do when it fails.")
    )

    def to_details(self) -> EndpointDetails:
        return EndpointDetails(self.name.data or "", self.owner.data or "", self.runbook_url.data or "")


@blueprint.route("/endpoints/<id>/details", methods=["GET", "POST"])
@requires(Role.OPERATOR)
def edit(id: str) -> ResponseReturnValue:
    endpoint = scope.endpoint(id)
    if request.method != "POST":
        values = asdict(EndpointDetails.from_endpoint(endpoint))
        return render_template(
            "endpoints/details.html",
            endpoint=endpoint,
            connection=endpoint.connection,
            values=values,
            form=forms.for_page(DetailsForm, **values),
        )
    details.save(endpoint, forms.read(DetailsForm).to_details(), actor(), forms.seen())
    return go_to(page_of(endpoint), _("%(name)s is saved.", name=endpoint.label))
