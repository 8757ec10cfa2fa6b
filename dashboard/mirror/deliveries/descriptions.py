"""Puts a filter into plain words, for a person who did not type it."""

from datetime import datetime

from dashboard.mirror.deliveries.filters import Filter


def describe_filter(filters: Filter) -> str:
    """What follows "Dead letters" or "Deliveries". It leaves out the connection, and is empty for no filter."""
    choices: dict[str, list[str]] = {
        "for": [endpoint.label for endpoint in filters.named_endpoints],
        "of type": filters.type_patterns,
        "with the status": [each.replace("_", " ") for each in filters.statuses],
        "that are": list(filters.states),
        "with the cause": [f"“{label}”" for label in filters.cause_labels],
        "matching the search": [f"“{filters.text}”"] if filters.text else [],
    }
    times = {
        "created since": filters.start,
        "created before": filters.end,
        "that failed since": filters.failed_since,
    }
    phrases = [f"{lead} {' or '.join(values)}" for lead, values in choices.items() if values]
    phrases += [f"{lead} {_utc(moment)}" for lead, moment in times.items() if moment]
    return ", ".join(phrases)


def _utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00") + " UTC"
