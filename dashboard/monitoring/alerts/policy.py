"""Reads and changes how each rule is set."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core.database import db, upsert
from dashboard.core.errors import BadInput
from dashboard.core.seen import UNSEEN, Seen
from dashboard.monitoring.alerts.locking import lock_settings
from dashboard.monitoring.alerts.models import RuleSetting
from dashboard.monitoring.alerts.rules import Rule, Severity, Threshold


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


def save(typed: Policy, actor: str, seen: Seen = UNSEEN) -> None:
    """Writes only what this person changed."""
    lock_settings()
    before = current()
    for rule, setting in typed.items():
        stored = fields({rule: before[rule]})
        if changes := seen.changes(f"The rule “{rule.spec.label}”", fields({rule: setting}), stored):
            merged = {name.partition(".")[2]: value for name, value in (stored | changes).items()}
            _write(rule, Setting(merged.pop("enabled"), merged.pop("severity"), merged), actor)
    db.session.commit()


def reset(actor: str, seen: Seen = UNSEEN) -> None:
    lock_settings()
    seen.require("A rule", **fields(current()))
    save(defaults(), actor)


def severity(text: str) -> Severity:
    try:
        return Severity(text.strip().lower())
    except ValueError:
        raise BadInput(f"Choose a severity: {', '.join(Severity)}.") from None


def _write(rule: Rule, setting: Setting, actor: str) -> None:
    values = asdict(setting)
    insert = upsert(RuleSetting).values(rule=rule, **values)
    db.session.execute(insert.on_conflict_do_update(index_elements=["rule"], set_=values))
    audit.record(actor, "alert_rule.change", rule.spec.label, detail=_in_words(rule, setting))


def _number(rule: Rule, threshold: Threshold, text: str) -> int:
    text = text.strip()
    whole = re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}(?:[, ][0-9]{3}){1,2}", text)
    if whole and threshold.least <= (number := int(re.sub("[, ]", "", text))) <= threshold.most:
        return number
    raise BadInput(
        f"{rule.spec.label}: “{threshold.label}” must be a whole number"
        f" from {threshold.least:,} to {threshold.most:,}. Nothing was saved."
    )


def _in_words(rule: Rule, setting: Setting) -> str:
    numbers = (f"{each.name} {setting.thresholds[each.name]:,}" for each in rule.spec.thresholds)
    return ", ".join(["On" if setting.enabled else "Off", setting.severity, *numbers]) + "."
