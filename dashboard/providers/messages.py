"""What can go wrong in a call to any provider. `provider` is its label, and `address` its base URL."""

from enum import StrEnum

from dashboard.core.i18n import _, number
from dashboard.core.messages import Message, message
from dashboard.providers.profile import Capability


class ConnectFailure(StrEnum):
    PROXY = "proxy"
    DNS = "dns"
    NO_ANSWER = "no_answer"
    TLS = "tls"
    CLOSED = "closed"


def with_code(reason: Message, code: str | None) -> Message:
    """Add the provider's own name for the error, if it gave one."""
    return coded(reason, code) if code else reason


@message("provider.coded")
def coded(reason: Message, code: str) -> str:
    return _("%(reason)s The error code is %(code)s.", reason=reason, code=code)


@message("provider.not_connected")
def not_connected(provider: str, address: str, failure: ConnectFailure) -> str:
    reasons = {
        ConnectFailure.PROXY: _("the proxy refused"),
        ConnectFailure.DNS: _("the address does not resolve"),
        ConnectFailure.NO_ANSWER: _("nothing answers at that address"),
        ConnectFailure.TLS: _("its TLS certificate is not trusted"),
        ConnectFailure.CLOSED: _("the connection closed or stalled while it was being set up"),
    }
    return _(
        "Could not reach %(provider)s at %(address)s: %(reason)s.",
        provider=provider,
        address=address,
        reason=reasons[failure],
    )


@message("provider.gateway_answered")
def gateway_answered(provider: str, address: str, status: int) -> str:
    return _(
        "Could not reach %(provider)s at %(address)s: a gateway or another server answered in its place"
        " (%(status)s). Check the address if this continues.",
        provider=provider,
        address=address,
        status=status,
    )


@message("provider.no_api")
def no_api(provider: str, address: str, status: int) -> str:
    return _(
        "There is no %(provider)s API at %(address)s (%(status)s). Check the address.",
        provider=provider,
        address=address,
        status=status,
    )


@message("provider.timed_out")
def timed_out(provider: str, seconds: float) -> str:
    return _("%(provider)s did not answer within %(seconds)s s.", provider=provider, seconds=number(seconds))


@message("provider.connection_broke")
def connection_broke(provider: str, address: str) -> str:
    return _(
        "The connection to %(provider)s at %(address)s broke before its reply was complete.",
        provider=provider,
        address=address,
    )


@message("provider.unavailable")
def unavailable(provider: str, seconds: float) -> str:
    return _(
        "%(provider)s is unavailable (503), and asked for a pause of %(seconds)s s.",
        provider=provider,
        seconds=number(seconds),
    )


@message("provider.rate_limited")
def rate_limited(provider: str, seconds: float) -> str:
    return _(
        "%(provider)s is limiting requests, and asked for a pause of %(seconds)s s.",
        provider=provider,
        seconds=number(seconds),
    )


@message("provider.redirected")
def redirected(provider: str, status: int) -> str:
    return _(
        "%(provider)s answered with a redirect (%(status)s). Check the address.",
        provider=provider,
        status=status,
    )


@message("provider.server_error")
def server_error(provider: str, status: int) -> str:
    return _("%(provider)s had an error of its own (%(status)s).", provider=provider, status=status)


@message("provider.gateway_timed_out")
def gateway_timed_out(provider: str, status: int) -> str:
    return _("The call to %(provider)s timed out on the way (%(status)s).", provider=provider, status=status)


@message("provider.refused")
def refused(provider: str, status: int, detail: str = "") -> str:
    """`detail` is the provider's own text."""
    if not detail:
        return _("%(provider)s refused the call (%(status)s).", provider=provider, status=status)
    return _(
        "%(provider)s refused the call (%(status)s): %(detail)s.",
        provider=provider,
        status=status,
        detail=detail,
    )


@message("provider.not_signed_in")
def not_signed_in(reason: Message) -> str:
    return _("Could not sign in. %(reason)s", reason=reason)


@message("provider.waited_too_long")
def waited_too_long(provider: str) -> str:
    return _("%(provider)s kept the call waiting for too long, so it was not sent.", provider=provider)


@message("provider.unreadable_reply")
def unreadable_reply(provider: str) -> str:
    return _("%(provider)s sent a reply that could not be read.", provider=provider)


@message("provider.list_too_slow")
def list_too_slow(provider: str) -> str:
    return _("The list from %(provider)s arrived too slowly, so it was not finished.", provider=provider)


@message("provider.list_cut_off")
def list_cut_off(provider: str) -> str:
    return _("The list from %(provider)s was cut off.", provider=provider)


@message("provider.not_a_list")
def not_a_list(provider: str) -> str:
    return _("%(provider)s sent something other than a JSON array.", provider=provider)


@message("provider.row_too_large")
def row_too_large(provider: str, megabytes: int) -> str:
    return _("%(provider)s sent a row of over %(size)s MB.", provider=provider, size=number(megabytes))


@message("provider.cannot")
def cannot(provider: str, capability: Capability) -> str:
    return {
        Capability.HISTORY: _("%(provider)s has no way to list deliveries.", provider=provider),
        Capability.REDELIVER: _("%(provider)s has no way to redeliver.", provider=provider),
        Capability.DEACTIVATE: _("%(provider)s has no way to deactivate an endpoint.", provider=provider),
        Capability.REACTIVATE: _("%(provider)s has no way to reactivate an endpoint.", provider=provider),
        Capability.SUBSCRIBE: _("%(provider)s sends every event to every endpoint.", provider=provider),
        Capability.RESOURCES: _("%(provider)s has no way to show a resource.", provider=provider),
        Capability.ASSETS: _("%(provider)s has no way to list assets.", provider=provider),
    }[capability]


@message("provider.signature_missing")
def signature_missing() -> str:
    return _("The signature or its timestamp is missing.")


@message("provider.signature_wrong")
def signature_wrong() -> str:
    return _("The signature is wrong.")


@message("provider.timestamp_too_far")
def timestamp_too_far() -> str:
    return _("The timestamp is too far from this machine’s clock.")


@message("provider.delivery_id_missing")
def delivery_id_missing() -> str:
    return _("The delivery id is missing or unreadable.")
