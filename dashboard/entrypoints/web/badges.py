"""The word and the colour of every status. A colour never stands without its word."""

TONES = {
    "good": "active delivered healthy recovered succeeded verified fresh valid resolved receiving probably_got_it",
    "warn": (
        "retrying unconfirmed unknown paused unverified importing incomplete owed stale acknowledged warning"
        " refusing disowned probably_not_yet uncertain_start uncertain_end"
    ),
    "bad": (
        "dead_letter failing failed failed_again open suspended down refused critical"
        " probably_missed_it while_suspended"
    ),
    "busy": "pending delivering redelivering running awaited queued calling",
}
WORDS = {
    "attested": "On the operator’s word",
    "awaited": "No outcome yet",
    "calling": "Awaiting a reply",
    "disowned": "Id not confirmed",
    "down": "Sync down",
    "fresh": "In sync",
    "importing": "First import",
    "incomplete": "List incomplete",
    "not_capturing": "Off",
    "not_observable": "Active",
    "off": "Archived",
    "owed": "Events owed",
    "quiet": "No recent success",
    "refusing": "Refusing requests",
    "stale": "Not current",
    "uncertain_end": "Uncertain: near the end",
    "uncertain_start": "Uncertain: near the start",
    "unchecked": "Type not fetched yet",
    "unverified": "Closed without evidence",
}


def tone(status: str) -> str:
    return next((name for name, statuses in TONES.items() if status in statuses.split()), "plain")


def word(status: str) -> str:
    return WORDS.get(status, status.replace("_", " ").capitalize())
