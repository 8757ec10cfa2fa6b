"""What is stored about passes, and why sync is down."""

from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import Message, message


@message("sync.stopped")
def stopped() -> str:
    return _("Sync has not finished on time. Is the worker running?")


@message("sync.clock_went_back")
def clock_went_back() -> str:
    return _(
        "The clock has gone back since the last sync, so its time cannot be trusted. Is the worker running?"
    )


@message("sync.at_endpoint")
def at_endpoint(endpoint: str, error: Message) -> str:
    return _("%(endpoint)s: %(error)s", endpoint=endpoint, error=error)


@message("sync.database_failed")
def database_failed() -> str:
    return _("The database failed during the sync.")


@message("sync.crashed")
def crashed(error: str) -> str:
    return _("Hookwatch itself failed (%(error)s). Its log has the details.", error=error)


@message("sync.unreadable_row")
def unreadable_row(field: str, problem: str, row: str) -> str:
    if field:
        return _("%(field)s: %(problem)s, in %(row)s", field=field, problem=problem, row=row)
    return _("%(problem)s, in %(row)s", problem=problem, row=row)


@message("sync.loss_accepted")
def loss_accepted(count: int, reason: str) -> str:
    return ngettext(
        "Accepted that the list lacks %(num)s delivery: %(reason)s",
        "Accepted that the list lacks %(num)s deliveries: %(reason)s",
        count,
        reason=reason,
    )


@message("sync.read_since_restore")
def read_since_restore() -> str:
    return _("A full sync has finished since the restore.")
