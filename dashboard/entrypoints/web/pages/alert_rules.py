"""The alert rules and their thresholds, for admins."""

from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, SelectChoice, SelectField

from dashboard.accounts.models import Role
from dashboard.core.database import db
from dashboard.core.i18n import _, lazy_gettext, number
from dashboard.entrypoints.web import badges, forms, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.fields import NumberField
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.alerts import connection_thresholds, policy
from dashboard.monitoring.alerts.rules import Rule, Severity, Threshold

blueprint = Blueprint("alert_rules", __name__, url_prefix="/alerts/rules")


class ThresholdField(NumberField):
    """A whole number, with or without separators. Its label is its rule's, so that an error names both."""

    def __init__(self, rule: Rule, threshold: Threshold, **options: Any) -> None:
        super().__init__(rule.spec.label, most=threshold.most, **options)
        self.threshold = threshold

    def process_formdata(self, valuelist: list[str]) -> None:
        typed, least, most = self.read("".join(valuelist[:1])), self.threshold.least, self.threshold.most
        self.data = None if typed is None or typed % 1 else int(typed)
        if self.data is None or not least <= self.data <= most:
            raise ValueError(
                _(
                    "“%(threshold)s” must be a whole number from %(least)s to %(most)s. Nothing was saved.",
                    threshold=self.threshold.label,
                    least=number(least),
                    most=number(most),
                )
            )


class OptionalThresholdField(ThresholdField):
    def process_formdata(self, valuelist: list[str]) -> None:
        if "".join(valuelist).strip():
            super().process_formdata(valuelist)


class ThresholdsForm(forms.Form):
    """Each threshold has the field `<rule>.<threshold>`, which may be left empty."""


class RulesForm(forms.Form):
    """Each rule has the fields `<rule>.enabled`, `<rule>.severity` and `<rule>.<threshold>`."""

    def to_policy(self) -> policy.Policy:
        return {
            rule: policy.Setting(
                self[f"{rule}.enabled"].data,
                Severity(self[f"{rule}.severity"].data),
                {each.name: self[f"{rule}.{each.name}"].data for each in rule.spec.thresholds},
            )
            for rule in Rule
        }


def _add_fields(rule: Rule) -> None:
    severities = [SelectChoice(severity.value, badges.WORDS[severity]) for severity in Severity]
    fields = {
        "enabled": BooleanField(rule.spec.label),
        "severity": SelectField(lazy_gettext("Severity"), choices=severities, default=rule.spec.severity),
        **{each.name: ThresholdField(rule, each) for each in rule.spec.thresholds},
    }
    for name, field in fields.items():
        setattr(RulesForm, f"{rule}.{name}", field)
    for each in rule.spec.thresholds:
        setattr(ThresholdsForm, f"{rule}.{each.name}", OptionalThresholdField(rule, each))


for _rule in Rule:
    _add_fields(_rule)


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.ADMIN)
def index() -> ResponseReturnValue:
    if request.method != "POST":
        values = policy.fields(policy.current())
        form = forms.for_page(RulesForm, data=values)
        counts = connection_thresholds.counts()
        own = {each: counts.get(each.id, 0) for each in scope.all_connections() if not each.archived}
        return render_template("alerts/rules.html", rules=list(Rule), form=form, values=values, own=own)
    policy.save(forms.read(RulesForm).to_policy(), actor(), forms.seen())
    return go_to(url_for(".index"), _("The rules are saved."))


@blueprint.route("/connections/<key:id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def thresholds(id: int) -> ResponseReturnValue:
    connection = db.get_or_404(Connection, id)
    if request.method != "POST":
        values = connection_thresholds.fields(connection)
        form = forms.for_page(ThresholdsForm, data=values)
        return render_template(
            "alerts/thresholds.html", connection=connection, form=form, values=values, shared=policy.current()
        )
    connection_thresholds.save(connection, forms.read(ThresholdsForm).data, actor(), forms.seen())
    return go_to(
        url_for(".index"), _("The thresholds of %(connection)s are saved.", connection=connection.name)
    )


@blueprint.post("/reset")
@requires(Role.ADMIN)
def reset() -> ResponseReturnValue:
    policy.reset(actor(), forms.seen())
    return go_to(url_for(".index"), _("Every rule is on, with its defaults."))
