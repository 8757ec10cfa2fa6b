"""Erases the payloads that hold an id. The id is posted, so that it reaches no URL, history or proxy's log."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from wtforms import StringField
from wtforms.validators import InputRequired, Length

from dashboard.accounts.models import Role
from dashboard.core.errors import UserError
from dashboard.core.i18n import lazy_gettext, ngettext
from dashboard.entrypoints.web import forms
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import link
from dashboard.entrypoints.web.replies import go_to
from dashboard.operations import erasing

blueprint = Blueprint("erasures", __name__, url_prefix="/erase")


class ErasureForm(forms.Form):
    id = StringField(
        lazy_gettext("Id"),
        [InputRequired(), Length(max=1000)],
        description=lazy_gettext("The whole id of a payment, an account or anything else in a payload."),
    )


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.ADMIN)
def index() -> ResponseReturnValue:
    if request.method == "POST":
        forms.hand_over(typed=[("id", erasing.preview(forms.read(ErasureForm).id.data or "").id)])
        return go_to(link("erasures.index"))
    typed = forms.typed().get("id", "")
    return render_template("erasures/index.html", form=ErasureForm(id=typed), preview=_preview(typed))


@blueprint.post("/confirm")
@requires(Role.ADMIN)
def confirm() -> ResponseReturnValue:
    count = erasing.erase(forms.read(ErasureForm).id.data or "", actor(), forms.seen())
    done = ngettext("%(num)s payload was erased.", "%(num)s payloads were erased.", count)
    return go_to(link("erasures.index"), done)


def _preview(typed: str) -> erasing.ErasurePreview | None:
    """None for an empty or a refused form, whose page already says why."""
    try:
        return erasing.preview(typed)
    except UserError:
        return None
