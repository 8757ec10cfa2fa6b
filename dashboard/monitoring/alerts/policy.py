"""Reads and changes how each rule is set."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core.database import db, upsert
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring import rule_settings
from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.locking import lock_settings
from dashboard.monitoring.alerts.rules import Rule, Severity
from dashboard.monitoring.rule_settings import RuleSetting


@dataclass(frozen=True)
class Setting:
    enabled: bool
    severity: Severity
    thresholds: dict[str, int]


Policy = dict[Rule, Setting]


def defaults() -> Policy:
    return {
        rule: Setting(True, rule.spec.severity, {each.name: each.default for each in rule.spec.thresholds})
        for rule in Rule
    }


def current(connection: Connection | None = None) -> Policy:
    """As it applies to one connection, or as it is set for all."""
    policy, thresholds = defaults(), rule_settings.thresholds(connection)
    for row in db.session.scalars(sa.select(RuleSetting)):
        rule = Rule(row.rule)
        policy[rule] = replace(policy[rule], enabled=row.enabled, severity=Severity(row.severity))
    return {
        rule: replace(each, thresholds=each.thresholds | thresholds[rule]) for rule, each in policy.items()
    }


def fields(policy: Policy) -> dict[str, Any]:
    """Every value, by the name of its field in the form."""
    return {
        f"{rule}.{name}": value
        for rule, setting in policy.items()
        for name, value in {
            "enabled": setting.enabled,
            "severity": setting.severity,
            **setting.thresholds,
        }.items()
    }


@transaction()
def save(typed: Policy, actor: str, seen: Seen = UNSEEN) -> None:
    """Writes only what this person changed."""
    lock_settings()
    _write_changes(typed, actor, seen)


@transaction()
def reset(actor: str, seen: Seen = UNSEEN) -> None:
    lock_settings()
    seen.require(_("A rule"), **fields(current()))
    _write_changes(defaults(), actor, UNSEEN)


def _write_changes(typed: Policy, actor: str, seen: Seen) -> None:
    before = current()
    for rule, setting in typed.items():
        stored, subject = fields({rule: before[rule]}), _("The rule “%(label)s”", label=rule.spec.label)
        if changes := seen.changes(subject, fields({rule: setting}), stored):
            merged = {name.partition(".")[2]: value for name, value in (stored | changes).items()}
            _write(rule, Setting(merged.pop("enabled"), merged.pop("severity"), merged), actor)


def _write(rule: Rule, setting: Setting, actor: str) -> None:
    values = asdict(setting)
    insert = upsert(RuleSetting).values(rule=rule, **values)
    db.session.execute(insert.on_conflict_do_update(index_elements=["rule"], set_=values))
    audit.record(actor, "alert_rule.change", rule, detail=messages.rule_set(rule, **values))
