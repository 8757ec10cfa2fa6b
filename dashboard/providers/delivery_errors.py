"""The kinds of failure that a provider's error text can name."""

from enum import StrEnum


class NetworkFailure(StrEnum):
    TIMEOUT = "timeout"
    DNS = "dns"
    TLS = "tls"
    REFUSED = "refused"
    DROPPED = "dropped"
    """The connection was made, and then reset or closed with no reply."""


DeliveryFailure = int | NetworkFailure
"""The receiver's HTTP status, from 300 to 599, or why the receiver did not answer."""
