"""The words of the findings about traffic."""

from datetime import timedelta

from dashboard.core.i18n import _, duration, ngettext
from dashboard.core.messages import message


@message("finding.silent")
def silent(endpoint: str) -> str:
    return _("%(endpoint)s has gone silent", endpoint=endpoint)


@message("finding.silent_detail")
def silent_detail(silence: timedelta, usual: int) -> str:
    return ngettext(
        "No event for %(time)s. It usually gets at least %(num)s event in this part of the week.",
        "No event for %(time)s. It usually gets at least %(num)s events in this part of the week.",
        usual,
        time=duration(silence),
    )


@message("finding.silent_advice")
def silent_advice(provider: str) -> str:
    return _("Check that payments are being made, and check %(provider)s’s own status.", provider=provider)
