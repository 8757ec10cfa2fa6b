"""The words of the findings about sync."""

from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import message


@message("finding.refused")
def refused(provider: str) -> str:
    return _("%(provider)s refused Hookwatch’s credentials", provider=provider)


@message("finding.refused_advice")
def refused_advice() -> str:
    return _(
        "Correct the connection’s credentials, or try again. Until then, a failing receiver goes unnoticed."
    )


@message("finding.sync_down")
def sync_down() -> str:
    return _("Sync is down")


@message("finding.pages_may_be_wrong")
def pages_may_be_wrong() -> str:
    return _("Hookwatch’s pages may be wrong.")


@message("finding.sync_down_advice")
def sync_down_advice() -> str:
    return _(
        "Check the provider’s status, and Hookwatch’s network and log. Until then, a failing receiver goes unnoticed."
    )


@message("finding.incomplete")
def incomplete(provider: str) -> str:
    return _("%(provider)s’s list of deliveries is incomplete", provider=provider)


@message("finding.incomplete_detail")
def incomplete_detail(count: int, endpoint: str | None) -> str:
    if endpoint is None:
        return ngettext(
            "It lacks %(num)s known delivery. It may hide failures and redeliveries too.",
            "It lacks %(num)s known deliveries. It may hide failures and redeliveries too.",
            count,
        )
    return ngettext(
        "It lacks %(num)s known delivery of %(endpoint)s. It may hide failures and redeliveries too.",
        "It lacks %(num)s known deliveries of %(endpoint)s. It may hide failures and redeliveries too.",
        count,
        endpoint=endpoint,
    )


@message("finding.incomplete_advice")
def incomplete_advice(provider: str) -> str:
    return _(
        "Ask %(provider)s why. Until the list is complete, a redelivery could be sent twice.",
        provider=provider,
    )


@message("finding.empty_list")
def empty_list(provider: str, endpoint: str) -> str:
    return _("%(provider)s lists no delivery for %(endpoint)s", provider=provider, endpoint=endpoint)


@message("finding.empty_list_detail")
def empty_list_detail() -> str:
    return _("It had deliveries before, so Hookwatch may not see failures.")


@message("finding.empty_list_advice")
def empty_list_advice() -> str:
    return _("Trigger an event, and check that it appears.")


@message("finding.unreadable")
def unreadable(count: int) -> str:
    return ngettext("%(num)s row could not be read", "%(num)s rows could not be read", count)


@message("finding.unreadable_detail")
def unreadable_detail(count: int) -> str:
    return ngettext(
        "The counts on these pages leave it out.", "The counts on these pages leave them out.", count
    )


@message("finding.importing")
def importing() -> str:
    return _("The history is still being read")


@message("finding.importing_detail")
def importing_detail() -> str:
    return _("Until it has been read in full, these numbers are partial.")


@message("finding.checking")
def checking() -> str:
    return _("Hookwatch is checking that it missed nothing")


@message("finding.checking_detail")
def checking_detail() -> str:
    return _("It is reading the whole history again.")


@message("finding.see_sync_page")
def see_sync_page() -> str:
    return _("The Sync page has the details.")
