"""The words and the colour of every status. A colour never stands without its words."""

from flask import g

from dashboard.core.i18n import lazy_gettext, lazy_pgettext

_BY_TONE = {
    "good": {
        "active": lazy_gettext("Active"),
        "arrived": lazy_gettext("Arrived"),
        "delivered": lazy_gettext("Delivered"),
        "fresh": lazy_gettext("In sync"),
        "healthy": lazy_gettext("Healthy"),
        "probably_got_it": lazy_gettext("Probably arrived"),
        "receiving": lazy_gettext("Receiving"),
        "recovered": lazy_gettext("Recovered"),
        "resolved": lazy_gettext("Resolved"),
        "succeeded": lazy_gettext("Succeeded"),
        "working_again": lazy_gettext("Working again"),
        "verified": lazy_gettext("Verified"),
        "working": lazy_gettext("Working"),
    },
    "warn": {
        "acknowledged": lazy_gettext("Acknowledged"),
        "checking": lazy_gettext("Checking"),
        "disowned": lazy_gettext("Id not confirmed"),
        "empty": lazy_gettext("Empty list"),
        "importing": lazy_gettext("First import"),
        "incomplete": lazy_gettext("List incomplete"),
        "incident_unresolved": lazy_gettext("Ended, with unresolved events"),
        "not_arrived": lazy_gettext("Not arrived"),
        "owed": lazy_gettext("Unresolved dead letters"),
        "partly_sent": lazy_gettext("Partly sent"),
        "partly_working": lazy_gettext("Partly working"),
        "paused": lazy_gettext("Paused"),
        "probably_not_yet": lazy_gettext("Probably not arrived yet"),
        "refusing": lazy_gettext("Refusing requests"),
        "retrying": lazy_gettext("Retrying"),
        "failing_another_way": lazy_gettext("Failing with another error"),
        "other_types_work": lazy_gettext("Only other event types succeed"),
        "silent": lazy_gettext("Silent"),
        "some_types_work": lazy_gettext("Working again for some event types"),
        "stalled": lazy_gettext("Stalled"),
        "stale": lazy_gettext("Out of date"),
        "unconfirmed": lazy_gettext("Unconfirmed"),
        "undecided": lazy_gettext("Needs your decision"),
        "unknown": lazy_gettext("Unknown"),
        "unverified": lazy_gettext("Closed without evidence"),
        "warning": lazy_gettext("Warning"),
    },
    "bad": {
        "critical": lazy_gettext("Critical"),
        "dead_letter": lazy_gettext("Dead letter"),
        "down": lazy_gettext("Sync down"),
        "failed": lazy_gettext("Failed"),
        "failed_again": lazy_gettext("Failed again"),
        "failing": lazy_gettext("Failing"),
        "incident_ongoing": lazy_gettext("Ongoing"),
        "nothing_sent": lazy_gettext("Nothing sent"),
        "open": lazy_pgettext("dead letter", "Open"),
        "probably_missed_it": lazy_gettext("Probably did not arrive"),
        "refused": lazy_gettext("Refused"),
        "still_failing": lazy_gettext("Still failing"),
        "suspended": lazy_gettext("Suspended"),
    },
    "busy": {
        "awaited": lazy_gettext("No outcome yet"),
        "calling": lazy_gettext("Awaiting a reply"),
        "delivering": lazy_gettext("Delivering"),
        "pending": lazy_gettext("Pending"),
        "queued": lazy_gettext("Queued"),
        "redelivering": lazy_gettext("Redelivering"),
        "replaying": lazy_gettext("Replaying"),
        "running": lazy_gettext("Running"),
    },
    "plain": {
        "abandoned": lazy_gettext("Abandoned"),
        "attested": lazy_gettext("Confirmed by an operator"),
        "cancelled": lazy_gettext("Cancelled"),
        "cannot_tell": lazy_gettext("Cannot tell"),
        "closed": lazy_gettext("Closed"),
        "confirmed": lazy_gettext("Confirmed"),
        "dismissed": lazy_gettext("Dismissed"),
        "done": lazy_gettext("Done"),
        "endpoint_deactivated": lazy_gettext("Endpoint deactivated"),
        "held": lazy_gettext("Held back"),
        "inactive": lazy_gettext("Inactive"),
        "incident_closed": lazy_pgettext("incident", "Closed"),
        "incident_withdrawn": lazy_gettext("Not an outage"),
        "info": lazy_gettext("Info"),
        "lapsed": lazy_gettext("No longer dismissed"),
        "leaked": lazy_gettext("Leaked"),
        "match_exact": lazy_gettext("Exact match"),
        "match_group": lazy_gettext("Group match"),
        "match_none": lazy_gettext("No match"),
        "match_unique": lazy_gettext("Unique match"),
        "muted": lazy_gettext("Muted"),
        "new_endpoint": lazy_gettext("New endpoint"),
        "no_data": lazy_gettext("No data"),
        "no_events_yet": lazy_gettext("No events yet"),
        "no_recent_event": lazy_gettext("No recent event"),
        "not_capturing": lazy_pgettext("capture", "Off"),
        "not_observable": lazy_gettext("Active"),
        "not_observed": lazy_gettext("Not observed"),
        "not_sent": lazy_gettext("Not sent"),
        "observed": lazy_gettext("Observed"),
        "off": lazy_gettext("Archived"),
        "quiet": lazy_gettext("No recent success"),
        "recovering": lazy_gettext("Recovering"),
        "retired": lazy_gettext("Retired"),
        "routine": lazy_gettext("Routine"),
        "sent": lazy_gettext("Sent"),
        "skipped": lazy_gettext("Skipped"),
        "taken": lazy_gettext("Acknowledged"),
        "unchecked": lazy_gettext("Type not fetched yet"),
        "under_way": lazy_gettext("In progress"),
        "undone": lazy_gettext("Undone"),
        "untested": lazy_gettext("Not tested"),
        "waiting": lazy_gettext("Waiting"),
    },
}
TONES = {status: tone for tone, words in _BY_TONE.items() for status in words}
WORDS = {status: text for words in _BY_TONE.values() for status, text in words.items()}


def tone(status: str) -> str:
    return TONES.get(status, "plain")


def word(status: str) -> str:
    """A status that the table lacks is shown as its code, so that the page still opens."""
    translated: dict[str, str] = g.setdefault("badge_words", {})  # A list repeats the same few.
    if status not in translated:
        translated[status] = str(WORDS.get(status, status))
    return translated[status]
