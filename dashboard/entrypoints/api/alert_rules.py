"""The alert rules, and the thresholds that differ on one connection."""

from typing import Any

from flask import Blueprint
from pydantic import Field, StrictBool, StrictInt

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.api import connections, reading
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, Listing, Paging
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.pages.alert_rules import RulesForm, ThresholdsForm
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.alerts import connection_thresholds, policy
from dashboard.monitoring.alerts.rules import Rule, Severity

blueprint = Blueprint("api_alert_rules", __name__)
OF_CONNECTION = f"/connections/{NUMBER}/thresholds"


class RuleRow(Shape):
    id: Rule
    label: str
    enabled: bool
    severity: Severity
    thresholds: dict[str, int]


class Rules(Listing[RuleRow]):
    pass


class RuleChange(Shape):
    """What is left out stays as it is."""

    enabled: StrictBool | None = None
    severity: Severity | None = None
    thresholds: dict[str, StrictInt] | None = None


class ThresholdsChange(Shape):
    thresholds: dict[str, StrictInt | None] = Field(
        description="By `<rule>.<threshold>`, such as `failing.events`. Null follows the rule."
    )


class OwnThresholds(ThresholdsChange):
    connection: str


@blueprint.get("/alert-rules")
@operation(Role.ADMIN, Rules, query=Paging)
def list_rules() -> dict[str, Any]:
    """List the rules, the most urgent first: as they are set for all, or as they apply to one connection."""
    settings, page = policy.current(scope.connection()), reading.paged(Rule, list(Rule).index)
    return Rules(items=[_row(rule, settings) for rule in page.items], next=page.next).wire()


@blueprint.post(f"/alert-rules/<any({', '.join(Rule)}):id>")
@operation(Role.ADMIN, RuleRow, body=RuleChange)
def change(id: str) -> dict[str, Any]:
    """Change a rule, for every connection."""
    _refuse_connection()
    given, stored = reading.changes(reading.body(RuleChange)), policy.fields(policy.current())
    thresholds = given.pop("thresholds", {})
    _require_known({f"{id}.{name}" for name in thresholds})
    typed = stored | {f"{id}.{name}": value for name, value in (given | thresholds).items()}
    policy.save(reading.through(RulesForm, typed).to_policy(), actor(), reading.as_read(stored))
    return _row(Rule(id), policy.current()).wire()


@blueprint.post("/alert-rules/reset")
@operation(Role.ADMIN, Rules)
def reset() -> dict[str, Any]:
    """Turn every rule on, with its defaults."""
    _refuse_connection()
    policy.reset(actor())
    settings = policy.current()
    return Rules(items=[_row(rule, settings) for rule in Rule], next=None).wire()


@blueprint.get(OF_CONNECTION)
@operation(Role.ADMIN, OwnThresholds)
def show_thresholds(id: int) -> dict[str, Any]:
    """Show a connection's own thresholds."""
    return _own(connections.numbered(id))


@blueprint.post(OF_CONNECTION)
@operation(Role.ADMIN, OwnThresholds, body=ThresholdsChange)
def change_thresholds(id: int) -> dict[str, Any]:
    """Change a connection's own thresholds. Those that are left out stay."""
    given, connection = reading.body(ThresholdsChange).thresholds, connections.numbered(id)
    _require_known(set(given))
    checked = reading.through(ThresholdsForm, given).data
    connection_thresholds.save(connection, {name: checked[name] for name in given}, actor())
    return _own(connection)


def _refuse_connection() -> None:
    if chosen := scope.connection():
        raise BadInput(f"Rules are for every connection. Its own are at /connections/{chosen.id}/thresholds.")


def _require_known(names: set[str]) -> None:
    known = [field.name for field in ThresholdsForm()]
    if names.difference(known):
        raise BadInput(f"There is no such threshold. They are: {', '.join(known)}.")


def _row(rule: Rule, settings: policy.Policy) -> RuleRow:
    return RuleRow.of(settings[rule], id=rule, label=str(rule.spec.label))


def _own(connection: Connection) -> dict[str, Any]:
    return OwnThresholds(
        connection=connection.name, thresholds=connection_thresholds.fields(connection)
    ).wire()
