"""The words of the findings about jobs and unconfirmed calls."""

from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import message
from dashboard.ledger.models import Kind
from dashboard.operations.recovery.models import PauseReason


@message("finding.job")
def job(job_id: int, total: int) -> str:
    return ngettext(
        "Job %(id)s: redelivering %(num)s dead letter",
        "Job %(id)s: redelivering %(num)s dead letters",
        total,
        id=job_id,
    )


@message("finding.replay_job")
def replay_job(job_id: int, total: int) -> str:
    return ngettext(
        "Job %(id)s: replaying %(num)s event", "Job %(id)s: replaying %(num)s events", total, id=job_id
    )


@message("finding.job_detail")
def job_detail(actor: str) -> str:
    return _("Started by %(actor)s.", actor=actor)


@message("finding.job_advice")
def job_advice() -> str:
    return _("Its page shows its progress.")


@message("finding.job_paused")
def job_paused(job_id: int) -> str:
    return _("Job %(id)s paused itself", id=job_id)


@message("finding.job_paused_detail")
def job_paused_detail(halt: PauseReason, total: int, replay: bool = False) -> str:
    """In place of the job's own note, which may quote the receiver's reply."""
    reasons = {
        PauseReason.CANARY: _("Its first redelivery failed, so the receiver is not ready."),
        PauseReason.BRAKE: _("Too many of its redeliveries failed."),
        PauseReason.NO_OUTCOME: _("The provider has not attempted the redeliveries that it accepted."),
        PauseReason.PROVIDER: _("The provider could not be read or used."),
        PauseReason.RESTORED: _("The database was restored from a backup."),
    }
    size = ngettext("It covers %(num)s dead letter.", "It covers %(num)s dead letters.", total)
    if replay:
        size = ngettext("It covers %(num)s event.", "It covers %(num)s events.", total)
        reasons |= {
            PauseReason.CANARY: _(
                "Its first replay failed. The secret may be wrong, or the receiver not ready."
            ),
            PauseReason.BRAKE: _("Too many of its replays failed."),
            PauseReason.RECEIVER: _("Hookwatch could not reach the receiver, or is not allowed to."),
            PauseReason.SECRET: _("Hookwatch no longer has its signing secret."),
        }
    return " ".join(filter(None, [reasons.get(halt), size]))


@message("finding.job_paused_advice")
def job_paused_advice() -> str:
    return _("Read why on the job’s page. Fix the cause, then resume it, or cancel it.")


@message("finding.unconfirmed")
def unconfirmed(count: int) -> str:
    return ngettext("%(num)s redelivery unconfirmed", "%(num)s redeliveries unconfirmed", count)


@message("finding.unconfirmed_detail")
def unconfirmed_detail() -> str:
    return _("A redelivery or a replay got no clear answer, so it may or may not have arrived.")


@message("finding.unconfirmed_advice")
def unconfirmed_advice() -> str:
    return _("Check whether your app got the event, then decide. Hookwatch will not send again by itself.")


@message("finding.unconfirmed_call")
def unconfirmed_call(kind: Kind, endpoint: str) -> str:
    if kind is Kind.REGISTER:
        return _("A call to register an endpoint is unconfirmed")
    return {
        Kind.ROTATE: _("A call to rotate the secret of %(endpoint)s is unconfirmed", endpoint=endpoint),
        Kind.DEACTIVATE: _("A call to deactivate %(endpoint)s is unconfirmed", endpoint=endpoint),
        Kind.REACTIVATE: _("A call to reactivate %(endpoint)s is unconfirmed", endpoint=endpoint),
    }[kind]


@message("finding.unconfirmed_call_detail")
def unconfirmed_call_detail(actor: str) -> str:
    return _(
        "%(actor)s made the call. The reply was lost, so it may or may not have been carried out.",
        actor=actor,
    )


@message("finding.unconfirmed_call_advice")
def unconfirmed_call_advice() -> str:
    return _("Decide what to do. Hookwatch will not call again by itself.")
