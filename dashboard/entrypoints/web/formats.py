"""Numbers and times as pages word them."""

import math
import re
from datetime import datetime, timedelta

from dashboard.accounts.models import Role
from dashboard.core import clock
from dashboard.core.i18n import between, duration
from dashboard.entrypoints.web import access
from dashboard.mirror.deliveries.retries import Window
from dashboard.mirror.endpoints.models import Endpoint


def percent(share: float) -> str:
    """Rounded down, so that only a perfect record reads 100%."""
    return f"{math.floor(share * 1000 + 1e-9) / 10:g}%"


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


def age(moment: datetime) -> str:
    return duration(clock.now() - moment)


def from_now(window: Window) -> str:
    now = clock.now()
    return between(window.earliest - now, window.latest - now)


def seconds(count: float) -> str:
    return f"{count:.2f} s" if count < 10 else duration(timedelta(seconds=count))


def shown_url(endpoint: Endpoint) -> str:
    """A viewer, which is also what Prometheus is, sees neither its credentials nor its query's values."""
    if access.caller_is(Role.OPERATOR):
        return endpoint.url
    address, mark, query = re.sub(r"(?<=//)[^/?]*@", "…@", endpoint.url).partition("?")
    return address + mark + "&".join(re.sub(r"^([^=]*=)?.+", r"\1…", pair) for pair in query.split("&"))
