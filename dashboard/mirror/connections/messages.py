"""What is stored about connections."""

from datetime import timedelta

from dashboard.core.i18n import _, duration
from dashboard.core.messages import Message, message
from dashboard.providers.registry import PROVIDERS


@message("connection.archived")
def archived(name: str) -> str:
    return _("%(name)s is archived.", name=name)


@message("connection.restored")
def restored(name: str) -> str:
    return _("%(name)s was restored from a backup, and waits for a full sync.", name=name)


@message("connection.account_unconfirmed")
def account_unconfirmed(name: str) -> str:
    return _("%(name)s has a new key, which may be another account’s.", name=name)


@message("connection.watch_only")
def watch_only(name: str) -> str:
    return _("%(name)s is watch-only.", name=name)


@message("connection.read_only")
def read_only(reason: Message) -> str:
    return _("%(reason)s Hookwatch changes nothing there.", reason=reason)


@message("connection.credentials_changed")
def credentials_changed() -> str:
    return _("The connection’s credentials changed meanwhile.")


@message("connection.paused")
def paused(seconds: int) -> str:
    wait = duration(timedelta(seconds=seconds))
    return _("The provider is limiting requests, and asked Hookwatch to wait another %(wait)s.", wait=wait)


@message("connection.changed")
def changed(old_name: str, new_name: str, watch_only: bool | None) -> str:
    """`watch_only` is the new value, or None if it stayed."""
    sentences = []
    if old_name != new_name:
        sentences.append(_("Name: from “%(old)s” to “%(new)s”.", old=old_name, new=new_name))
    if watch_only is not None:
        sentences.append(_("Watch-only: from off to on.") if watch_only else _("Watch-only: from on to off."))
    return " ".join(sentences)


@message("connection.user_changed")
def user_changed(provider: str, old: str, new: str) -> str:
    label = PROVIDERS[provider].profile.username_label
    return _("%(label)s: from %(old)s to %(new)s.", label=label, old=old, new=new)


@message("connection.password_replaced")
def password_replaced(provider: str) -> str:
    return _("%(label)s: replaced.", label=PROVIDERS[provider].profile.password_label)


@message("connection.reconnected")
def reconnected(user_change: Message | None) -> str:
    return _("It was archived. %(change)s", change=user_change) if user_change else _("It was archived.")


@message("connection.account_confirmed")
def account_confirmed() -> str:
    return _("The new key is for the same account.")
