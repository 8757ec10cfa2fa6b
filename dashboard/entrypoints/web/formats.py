"""Numbers, amounts and times as pages word them."""

import math
import re
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from babel import Locale
from babel.numbers import format_decimal, get_decimal_symbol, get_group_symbol

from dashboard.accounts.models import Role
from dashboard.core import clock
from dashboard.core.i18n import _, between, duration, locale, number
from dashboard.entrypoints.web import access
from dashboard.mirror.deliveries.retries import Window
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.payments.money import decimal_string

DECIMALS, SIGNIFICANT_DIGITS = 2, 3


class AmountParts(NamedTuple):
    exact: str
    """As the API gives it."""
    shown: str
    rest: str
    """The decimals that follow, which are shown on demand."""


def amount_parts(amount: Decimal) -> AmountParts:
    """In the reader's number format. It is cut, never rounded, and a small amount keeps its first digits."""
    whole, _point, decimals = f"{amount:,f}".partition(".")
    decimals = decimals.rstrip("0").ljust(DECIMALS, "0")
    kept = max(DECIMALS, SIGNIFICANT_DIGITS - 1 - amount.adjusted())
    group, point = _separators(locale())
    shown = whole.replace(",", group) + point + decimals[:kept]
    return AmountParts(decimal_string(amount), shown, decimals[kept:])


@cache
def _separators(language: Locale) -> tuple[str, str]:
    return get_group_symbol(language), get_decimal_symbol(language)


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
