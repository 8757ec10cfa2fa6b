"""What a replay, its items and its audit entries store. None quotes the receiver, whose reply may hold a payload."""

from dashboard.core.address_guard import Danger
from dashboard.core.i18n import _, ngettext, number
from dashboard.core.messages import Message, message

# What was chosen


@message("replay.events")
def events(count: int) -> str:
    return ngettext("%(num)s event", "%(num)s events", count)


@message("replay.scope.events")
def scope_events(count: int) -> str:
    return ngettext("%(num)s chosen event", "%(num)s chosen events", count)


@message("replay.scope.cancelled")
def scope_cancelled(filters: Message | None) -> str:
    return _("Cancelled deliveries that match the filter (%(filters)s)", filters=filters)


@message("replay.scope.backlog")
def scope_backlog(filters: Message | None) -> str:
    return _("Dead letters and cancelled deliveries that match the filter (%(filters)s)", filters=filters)


# Why a delivery has no event to send


@message("replay.not_missed")
def not_missed() -> str:
    return _("It is neither a dead letter nor a cancelled delivery.")


@message("replay.other_endpoint")
def other_endpoint() -> str:
    return _("It belongs to another endpoint.")


@message("replay.not_covered")
def not_covered() -> str:
    return _("Capture was off at the time, so Hookwatch has no copy of the event.")


@message("replay.not_captured")
def not_captured() -> str:
    return _("No captured event matches it.")


@message("replay.payload_expired")
def payload_expired() -> str:
    return _("Its payload has expired.")


@message("replay.unsettled")
def unsettled() -> str:
    return _("It is not matched to an event yet. Try again after the next full sync.")


@message("replay.unmatched")
def unmatched() -> str:
    return _("It is not matched to an event: its event may not have been captured.")


@message("replay.unverified_id")
def unconfirmed_id() -> str:
    return _("The provider has not confirmed its id, so a receiver could not look up its type.")


@message("replay.rival_bodies")
def rival_bodies() -> str:
    return _("Different payloads arrived under its id, and only one of them belongs to it.")


# Why an event is not sent


@message("replay.already_delivered")
def already_delivered() -> str:
    return _("The provider has delivered it.")


@message("replay.already_replayed")
def already_replayed() -> str:
    return _("It has been replayed.")


@message("replay.being_replayed")
def being_replayed() -> str:
    return _("Another replay of it is queued, in progress or unconfirmed.")


@message("replay.may_still_arrive")
def may_still_arrive() -> str:
    return _("A delivery that could be this event is being retried or redelivered, or is unconfirmed.")


@message("replay.target_has_own")
def target_has_own() -> str:
    return _("The destination has a delivery of its own for this event, so a replay would be a duplicate.")


@message("replay.copy_of_another")
def copy_of_another() -> str:
    return _("Capture got the same event twice, and only its first copy is replayed.")


@message("replay.timed_out_since")
def timed_out_since() -> str:
    return _(
        "A redelivery of it has timed out or been cut off since the preview, so it must be sent with that"
        " redelivery’s id."
    )


@message("replay.not_subscribed")
def not_subscribed() -> str:
    return _("The destination does not subscribe to this event type.")


@message("replay.target_not_active")
def target_not_active() -> str:
    return _("The destination is not active.")


# Why the receiver may already have an event


@message("replay.may_be_delivered")
def may_be_delivered() -> str:
    return _("Of the deliveries that could be this event, some arrived and some did not.")


@message("replay.may_have_timed_out")
def may_have_timed_out() -> str:
    return _(
        "A delivery that could be this event timed out or was cut off, and Hookwatch cannot tell which id"
        " to send it with."
    )


@message("replay.may_be_dismissed")
def may_be_dismissed() -> str:
    return _("It could be the event of a dismissed dead letter, which someone may have resolved by hand.")


@message("replay.not_matched_surely")
def not_matched_surely() -> str:
    return _("Hookwatch cannot tell which delivery carried this event.")


@message("replay.target_may_have_own")
def target_may_have_own() -> str:
    return _("The destination was already registered, so the provider may have sent it there.")


@message("replay.unconfirmed")
def replay_unconfirmed() -> str:
    return _("An earlier replay of it is unconfirmed. It is sent with the same id as before.")


@message("replay.list_incomplete")
def list_incomplete() -> str:
    return _("The provider’s list lacks deliveries, so a redelivery of this event could be hidden.")


# The address


@message("replay.host_refused")
def host_refused(host: str, danger: Danger) -> str:
    why = {
        Danger.PLAIN_HTTP: _(
            "Hookwatch will not replay to %(host)s, because its URL is plain http.", host=host
        ),
        Danger.NOT_PUBLIC: _(
            "Hookwatch will not replay to %(host)s, because it has a private, loopback or link-local address.",
            host=host,
        ),
        Danger.NOT_LISTED: _(
            "Hookwatch is set to replay only to listed hosts, and %(host)s is not one.", host=host
        ),
    }[danger]
    return _("%(why)s To allow it, add the host to HOOKWATCH_REPLAY_HOSTS, and restart Hookwatch.", why=why)


@message("replay.host_not_found")
def host_not_found(host: str) -> str:
    return _("Hookwatch could not find the address of %(host)s.", host=host)


@message("replay.bad_url")
def bad_url() -> str:
    return _("Hookwatch cannot post to the destination’s URL.")


# What became of a call


@message("replay.not_connected")
def not_connected(host: str) -> str:
    return _("Hookwatch could not connect to %(host)s, so the event was not sent.", host=host)


@message("replay.untrusted")
def untrusted(host: str) -> str:
    return _("The TLS certificate of %(host)s is not valid, so the event was not sent.", host=host)


@message("replay.timed_out")
def timed_out(seconds: float) -> str:
    return _("The receiver did not answer within %(seconds)s s.", seconds=number(seconds))


@message("replay.connection_broke")
def connection_broke() -> str:
    return _("The connection broke before the receiver answered.")


@message("replay.answered")
def answered(status: int) -> str:
    if status < 400:
        return _("The receiver answered HTTP %(status)s. A replay follows no redirect.", status=status)
    return _("The receiver answered HTTP %(status)s.", status=status)


@message("replay.answered_unclearly")
def answered_unclearly(status: int) -> str:
    return _("%(answer)s It may have processed the event anyway.", answer=answered(status))


@message("replay.probably_the_secret")
def probably_the_secret(status: int) -> str:
    return _("The receiver answered HTTP %(status)s. The signing secret is probably wrong.", status=status)


@message("replay.secret_wiped")
def secret_wiped() -> str:
    return _("Hookwatch no longer has the signing secret. It keeps one for a day at most.")


# For the audit log


@message("replay.started")
def started(count: int, source: str, target: str, per_second: float, scope: Message) -> str:
    return ngettext(
        "Replay of %(num)s event that %(source)s missed, to %(target)s, at %(pace)s a second. %(scope)s",
        "Replay of %(num)s events that %(source)s missed, to %(target)s, at %(pace)s a second. %(scope)s",
        count,
        source=source,
        target=target,
        pace=number(per_second),
        scope=scope,
    )


@message("replay.uncertain_accepted")
def uncertain_accepted(count: int) -> str:
    return ngettext(
        "Accepted that %(num)s uncertain event may be processed twice.",
        "Accepted that %(num)s uncertain events may be processed twice.",
        count,
    )


@message("replay.new_secret")
def new_secret() -> str:
    return _("With another signing secret")
