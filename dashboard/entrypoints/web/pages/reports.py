"""A month's report, and the target that it is held against."""

import re
from decimal import Decimal
from typing import Any

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue
from wtforms import Field, ValidationError
from wtforms.widgets import TextInput

from dashboard.accounts.models import Role
from dashboard.core.database import db
from dashboard.core.i18n import _, lazy_gettext, number
from dashboard.entrypoints.web import forms, report_views, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import link
from dashboard.entrypoints.web.replies import go_to
from dashboard.entrypoints.web.report_views import ReportView
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.outcomes import DELAYS
from dashboard.monitoring.reports import queries, targets
from dashboard.monitoring.reports.goals import Goal
from dashboard.monitoring.reports.months import FIRST_YEAR, Month

blueprint = Blueprint("reports", __name__, url_prefix="/reports")


class LimitField(Field):
    """A number that may be left empty. It takes a percent sign, and separators between thousands."""

    widget = TextInput()

    def __init__(self, goal: Goal, **options: Any) -> None:
        super().__init__(goal.spec.label, **options)
        self.spec = goal.spec

    def _value(self) -> str:
        return str(self.raw_data[0] if self.raw_data else "" if self.data is None else self.data)

    def process_formdata(self, valuelist: list[str]) -> None:
        text, self.data = "".join(valuelist[:1]).strip(), None
        if not text:
            return
        match = re.fullmatch(
            r"([0-9]{1,9}|[1-9][0-9]{0,2}(?:[, ][0-9]{3}){1,2})(?:\.([0-9]{1,9}))? ?%?", text
        )
        if match and len(decimals := (match[2] or "").rstrip("0")) <= self.spec.decimals:
            self.data = Decimal(f"{re.sub('[, ]', '', match[1])}.{decimals}")
        if self.data is None or self.data > self.spec.most:
            values = {"most": number(self.spec.most), "decimals": self.spec.decimals}
            raise ValueError(
                _(
                    "Give a number from 0 to %(most)s, with a point and at most %(decimals)s decimals.",
                    **values,
                )
                if self.spec.decimals
                else _("Give a whole number from 0 to %(most)s.", **values)
            )


class TargetForm(forms.Form):
    first_time = LimitField(Goal.FIRST_TIME, description=lazy_gettext("Such as 99.9."))
    lost = LimitField(
        Goal.LOST, description=lazy_gettext("Unresolved, dismissed and cancelled events together.")
    )
    delay = LimitField(
        Goal.DELAY, description=lazy_gettext("With at most two significant digits, such as 2.5 or 120.")
    )
    incident = LimitField(Goal.INCIDENT, description=lazy_gettext("From its first failure to its end."))

    def validate_delay(self, field: LimitField) -> None:
        """Delays are kept to two digits, so only such a limit can be judged exactly."""
        if field.data and field.data * 1000 not in DELAYS:
            raise ValidationError(_("Give at most two significant digits, such as 2.5 or 120."))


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
