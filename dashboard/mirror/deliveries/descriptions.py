"""Puts a filter into plain words, for a person who did not type it."""

from datetime import datetime

from dashboard.mirror.deliveries.filters import Filter


def describe_filter(wanted: Filter) -> str:
    """What follows "Dead letters" or "Deliveries". It leaves out the connection, and is empty for no filter."""
    choices: dict[str, list[str]] = {
        "for": [endpoint.label for endpoint in wanted.named_endpoints],
        "of type": wanted.type_patterns,
        "with the status": [each.replace("_", " ") for each in wanted.statuses],
        "that are": list(wanted.states),
        "with the cause": [f"“{label}”" for label in wanted.cause_labels],
        "matching the search": [f"“{wanted.text}”"] if wanted.text else [],
    }
    times = {
        "created since": wanted.start,
        "created before": wanted.end,
        "that failed since": wanted.failed_since,
    }
    phrases = [f"{lead} {' or '.join(values)}" for lead, values in choices.items() if values]
    phrases += [f"{lead} {_utc(moment)}" for lead, moment in times.items() if moment]
    return ", ".join(phrases)


def _utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00") + " UTC"
