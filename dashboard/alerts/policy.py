"""Reads and changes how each rule is set."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from dashboard.alerts.models import RuleSetting
from dashboard.alerts.rules import Rule, Severity, Threshold
from dashboard.audit import actions as audit
from dashboard.core.database import db, upsert
from dashboard.core.errors import BadInput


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


def current() -> Policy:
    policy = defaults()
    for row in db.session.scalars(sa.select(RuleSetting)):
        policy[row.rule] = Setting(row.enabled, row.severity, policy[row.rule].thresholds | row.thresholds)
    return policy


def read(typed: Mapping[str, str]) -> Policy:
    """From fields named `rule.enabled`, `rule.severity` and `rule.threshold`."""
    return {
        rule: Setting(
            f"{rule}.enabled" in typed,
            severity(typed.get(f"{rule}.severity", rule.spec.severity)),
            {
                each.name: _number(rule, each, typed.get(f"{rule}.{each.name}", ""))
                for each in rule.spec.thresholds
            },
        )
        for rule in Rule
    }


def save(policy: Policy, actor: str) -> None:
    before = current()
    for rule, setting in policy.items():
        if setting != before[rule]:
            values = asdict(setting)
            insert = upsert(RuleSetting).values(rule=rule, **values)
            db.session.execute(insert.on_conflict_do_update(index_elements=["rule"], set_=values))
            audit.record(actor, "alert_rule.change", rule.spec.label, detail=_in_words(setting))
    db.session.commit()


def severity(text: str) -> Severity:
    try:
        return Severity(text.strip().lower())
    except ValueError:
        raise BadInput(f"Choose a severity: {', '.join(Severity)}.") from None


def _number(rule: Rule, threshold: Threshold, text: str) -> int:
    text = text.strip()
    whole = re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}(?:[, ][0-9]{3}){1,2}", text)
    if whole and threshold.least <= (number := int(re.sub("[, ]", "", text))) <= threshold.most:
        return number
    raise BadInput(
        f"{rule.spec.label}: “{threshold.label}” must be a whole number"
        f" from {threshold.least:,} to {threshold.most:,}. Nothing was saved."
    )


def _in_words(setting: Setting) -> str:
    numbers = (f"{name} {value:,}" for name, value in setting.thresholds.items())
    return ", ".join(["On" if setting.enabled else "Off", setting.severity, *numbers]) + "."
