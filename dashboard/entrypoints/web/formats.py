"""Numbers and times as pages word them."""

import math
import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import format_decimal

from dashboard.accounts.models import Role
from dashboard.core import clock
from dashboard.core.i18n import _, between, duration, locale, number
from dashboard.entrypoints.web import access
from dashboard.mirror.deliveries.retries import Window
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.payments.money import decimal_string


class AmountParts(NamedTuple):
    exact: str
    thousands: list[str]
    cents: str
    """With the point before them."""
    rest: str


def amount_parts(amount: Decimal) -> AmountParts:
    """Cut for styling. In every language it reads as the provider wrote it, so that it can be copied and compared."""
    whole, point, decimals = f"{amount:,f}".partition(".")
    return AmountParts(decimal_string(amount), whole.split(","), point + decimals[:2], decimals[2:])


def percent(share: float) -> str:
    """A share as a percentage. It is rounded down, so that only a perfect record reads 100%."""
    return _("%(number)s%%", number=number(math.floor(share * 1000 + 1e-9) / 10))


def size(count: int) -> str:
    if count >= 1e9:
        return _("%(number)s GB", number=_decimal(count / 1e9, "#,##0.0"))
    if count >= 1e6:
        return _("%(number)s MB", number=_decimal(count / 1e6, "#,##0.0"))
    return _("%(number)s kB", number=_decimal(count / 1e3, "0.0"))


def age(moment: datetime) -> str:
    return duration(clock.now() - moment)


def from_now(window: Window) -> str:
    now = clock.now()
    return between(window.earliest - now, window.latest - now)


def seconds(count: float) -> str:
    return (
        _("%(number)s sec", number=_decimal(count, "0.00"))
        if count < 10
        else duration(timedelta(seconds=count))
    )


def shown_url(endpoint: Endpoint) -> str:
    """An endpoint's URL. A viewer, such as Prometheus, sees neither its credentials nor its query's values."""
    if access.caller_is(Role.OPERATOR):
        return endpoint.url
    address, mark, query = re.sub(r"(?<=//)[^/?]*@", "…@", endpoint.url).partition("?")
    return address + mark + "&".join(re.sub(r"^([^=]*=)?.+", r"\1…", pair) for pair in query.split("&"))


def _decimal(value: float, pattern: str) -> str:
    return format_decimal(value, pattern, locale=locale())
