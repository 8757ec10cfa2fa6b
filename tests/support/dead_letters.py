"""Does to dead letters what a person would, and reads what reached the provider."""

from tests.support.mirror import calls


def sent(sim):
    """The ids that the provider was asked to redeliver, in order."""
    return [call.path.split("/")[3] for call in calls(sim, "/redeliver")]


def dismiss(page, reason):
    """Sends the dialog that the page's first Dismiss button opens."""
    button = page.main.select_one("[data-open=dismiss]")
    fields = {"csrf_token": page.csrf_token, "reason": reason, "seen": button["data-seen"]}
    return page.visitor.request("POST", button["data-action"], data=fields, referrer=page.url)
