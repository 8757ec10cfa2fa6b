"""A calendar month in one time zone."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from dashboard.core import clock
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _

FIRST_YEAR = 2000
"""By then every zone was a whole number of quarter hours from UTC."""


@dataclass(frozen=True)
class Month:
    year: int
    number: int
    zone: ZoneInfo

    @classmethod
    def current(cls, zone: ZoneInfo) -> Self:
        today = clock.now().astimezone(zone)
        return cls(today.year, today.month, zone)

    @classmethod
    def parse(cls, text: str, zone: ZoneInfo) -> Self:
        """A month that has begun, from such as "2026-09"."""
        match = re.fullmatch(r"([0-9]{4})-(0?[1-9]|1[0-2])", text.strip())
        if not match or int(match[1]) < FIRST_YEAR:
            raise NotFound(
                _("That is not a month. Write it like %(example)s.", example=cls.current(zone).key)
            )
        month = cls(int(match[1]), int(match[2]), zone)
        if month.key > cls.current(zone).key:
            raise NotFound(_("That month has not begun in %(zone)s.", zone=zone.key))
        return month

    @property
    def key(self) -> str:
        return f"{self.year}-{self.number:02}"

    @cached_property
    def start(self) -> datetime:
        return datetime(self.year, self.number, 1, tzinfo=self.zone).astimezone(UTC)

    @cached_property
    def end(self) -> datetime:
        return self.plus(1).start

    @property
    def is_over(self) -> bool:
        return self.end <= clock.now()

    def plus(self, months: int) -> Self:
        year, index = divmod(self.year * 12 + self.number - 1 + months, 12)
        return type(self)(year, index + 1, self.zone)


def find_zone(name: str) -> ZoneInfo | None:
    """In any case. A space stands for the underscore of "New York", or for a plus sign that a URL has lost."""
    folded = name.strip().lower()
    key = _zones().get(folded.replace(" ", "_")) or _zones().get(folded.replace(" ", "+"))
    return ZoneInfo(key) if key else None


@cache
def _zones() -> dict[str, str]:
    return {key.lower(): key for key in available_timezones()}
