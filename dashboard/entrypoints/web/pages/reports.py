"""A month's report, and the target that it is held against."""

from decimal import Decimal
from typing import Any

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue
from wtforms import ValidationError

from dashboard.accounts.models import Role
from dashboard.core.database import db
from dashboard.core.i18n import _, lazy_gettext, lazy_number, number
from dashboard.entrypoints.web import forms, report_views, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.fields import NumberField
from dashboard.entrypoints.web.links import link
from dashboard.entrypoints.web.replies import go_to
from dashboard.entrypoints.web.report_views import ReportView
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.outcomes import DELAYS
from dashboard.monitoring.reports import queries, targets
from dashboard.monitoring.reports.goals import Goal
from dashboard.monitoring.reports.months import FIRST_YEAR, Month

blueprint = Blueprint("reports", __name__, url_prefix="/reports")


class LimitField(NumberField):
    """A number that may be left empty. It takes a percent sign, and separators between thousands."""

    def __init__(self, goal: Goal, **options: Any) -> None:
        super().__init__(goal.spec.label, most=goal.spec.most, **options)
        self.spec = goal.spec

    def process_formdata(self, valuelist: list[str]) -> None:
        text, self.data = "".join(valuelist[:1]).strip(), None
        if not text:
            return
        typed = self.read(text.removesuffix("%"))
        if typed is not None and typed == round(typed, self.spec.decimals):
            self.data = Decimal(f"{typed.normalize():f}")
        if self.data is None or self.data > self.spec.most:
            values = {"most": number(self.spec.most), "decimals": self.spec.decimals}
            raise ValueError(
                _(
                    "Give a number from 0 to %(most)s, with at most %(decimals)s decimals.",
                    **values,
                )
                if self.spec.decimals
                else _("Give a whole number from 0 to %(most)s.", **values)
            )


class TargetForm(forms.Form):
    first_time = LimitField(
        Goal.FIRST_TIME, description=lazy_gettext("Such as %(example)s.", example=lazy_number(99.9))
    )
    lost = LimitField(
        Goal.LOST, description=lazy_gettext("Unresolved, dismissed and cancelled events together.")
    )
    delay = LimitField(
        Goal.DELAY,
        description=lazy_gettext(
            "With at most two significant digits, such as %(example)s or 120.", example=lazy_number(2.5)
        ),
    )
    incident = LimitField(Goal.INCIDENT, description=lazy_gettext("From its first failure to its end."))

    def validate_delay(self, field: LimitField) -> None:
        """Delays are kept to two digits, so only such a limit can be judged exactly."""
        if field.data and field.data * 1000 not in DELAYS:
            raise ValidationError(
                _("Give at most two significant digits, such as %(example)s or 120.", example=number(2.5))
            )


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> ResponseReturnValue:
    month = Month.current(report_views.chosen_zone())
    return redirect(link("reports.show", id=month.key, tz=request.args.get("tz")))


@blueprint.get("/<id>")
@requires(Role.VIEWER)
def show(id: str) -> str:
    month = Month.parse(id, report_views.chosen_zone())
    return render_template(
        "reports/show.html",
        month=month,
        earlier=month.plus(-1) if month.plus(-1).year >= FIRST_YEAR else None,
        later=month.plus(1) if month.is_over else None,
        browser_zone=report_views.browser_zone(),
        views=[ReportView(queries.report(each, month), month) for each in scope.shown_connections()],
        words=report_views,
    )


@blueprint.route("/targets/<key:id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def target(id: int) -> ResponseReturnValue:
    connection = db.get_or_404(Connection, id)
    if request.method != "POST":
        values = targets.fields(connection)
        form = forms.for_page(TargetForm, data=values)
        return render_template("reports/target.html", connection=connection, form=form, values=values)
    targets.save(connection, forms.read(TargetForm).data, actor(), forms.seen())
    return go_to(
        link("reports.index", connection),
        _("The target of %(connection)s is saved.", connection=connection.name),
    )
