"""Words, plurals, numbers and durations in the reader's language. Outside a request, that is English."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from gettext import NullTranslations
from typing import NamedTuple, cast

from babel import Locale
from babel.lists import format_list
from babel.numbers import format_decimal, get_decimal_symbol
from babel.support import LazyProxy
from babel.units import format_unit

from dashboard.core import catalogs


class Language(NamedTuple):
    tag: str
    """Such as "es-MX"."""
    locale: Locale
    """How it writes numbers."""
    catalog: NullTranslations


ENGLISH = Language(catalogs.SOURCE, Locale(catalogs.SOURCE), catalogs.load(catalogs.SOURCE))
language = ContextVar("language", default=ENGLISH)
"""The web app sets it for the length of each request."""
search_language = ContextVar("search_language", default=ENGLISH)
"""That of the words in a search box. A CSV file is in English, but holds the rows that its reader's search found."""


@contextmanager
def speaking(chosen: Language) -> Iterator[None]:
    """For words that are not for the current reader, such as a notice or a line of the log. Also a decorator."""
    token = language.set(chosen)
    try:
        yield
    finally:
        language.reset(token)


def _(text: str, /, **values: object) -> str:
    return language.get().catalog.gettext(text) % values


def lazy_gettext(text: str, /, **values: object) -> str:
    """For a constant: it is translated each time it is used. Pass it to `str` where a real string is needed."""
    return cast(str, LazyProxy(partial(_, text, **values), enable_cache=False))


def pgettext(context: str, text: str, /, **values: object) -> str:
    """For English that has two translations, such as "Open" on a button and on a badge."""
    return language.get().catalog.pgettext(context, text) % values


def lazy_pgettext(context: str, text: str, /) -> str:
    return cast(str, LazyProxy(partial(pgettext, context, text), enable_cache=False))


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """`%(num)s` is the count, with its separators."""
    return language.get().catalog.ngettext(singular, plural, count) % {"num": number(count), **values}


def locale() -> Locale:
    return language.get().locale


def number(value: float) -> str:
    if type(value) is int and 0 <= value < 1000:  # Most are, and no language groups them.
        return str(value)
    return _number(value, locale())


def lazy_number(value: float) -> str:
    return cast(str, LazyProxy(number, value, enable_cache=False))


def exact(value: Decimal) -> str:
    """Every digit, with the reader's decimal sign and no separators."""
    return f"{value:f}".replace(".", get_decimal_symbol(locale()))


def day_and_time(moment: datetime) -> str:
    """Such as "05 Aug 14:03:20"."""
    return f"{moment.day:02} {_month(moment.month, locale())} {moment.time().isoformat('seconds')}"


def listed(words: list[str]) -> str:
    """Such as "a, b, and c"."""
    return format_list(words, locale=locale())


def duration(span: timedelta) -> str:
    """A length of time as one would say it: "40 sec", "38 min", "3 hr 20 min", "6 days"."""
    seconds = max(0, int(span.total_seconds()))
    hours, minutes = divmod(seconds // 60, 60)
    if seconds < 60:
        return _unit(seconds, "second", locale())
    if hours == 0:
        return _unit(minutes, "minute", locale())
    if hours < 10 and minutes:
        return f"{_unit(hours, 'hour', locale())} {_unit(minutes, 'minute', locale())}"
    return _unit(hours, "hour", locale()) if hours < 48 else _unit(hours // 24, "day", locale())


def at_most(span: timedelta) -> str:
    """A duration rounded up, for a promise that must hold."""
    unit = timedelta(hours=1) if span >= timedelta(hours=10) else timedelta(minutes=1)
    return duration(max(math.ceil(span / unit), 1) * unit)


def between(shortest: timedelta, longest: timedelta) -> str:
    """A range such as "38 min to 55 min", rounded outwards."""
    if shortest < timedelta(minutes=1):
        return _("under %(duration)s", duration=at_most(longest))
    if longest - shortest < timedelta(minutes=1):
        return _("about %(duration)s", duration=duration(shortest))
    return _("%(shortest)s to %(longest)s", shortest=duration(shortest), longest=at_most(longest))


# A list asks for the same few, row after row.
@lru_cache(maxsize=4096)
def _number(value: float, language: Locale) -> str:
    return format_decimal(value, locale=language)


@lru_cache(maxsize=1024)
def _unit(count: int, unit: str, language: Locale) -> str:
    """Some countries' abbreviations are hard to read, such as "5 dd.", so those of the language are used."""
    if unit == "day":
        return format_unit(count, "duration-day", length="long", locale=language)
    return format_unit(count, f"duration-{unit}", length="short", locale=language.language)


@lru_cache(maxsize=256)
def _month(month: int, language: Locale) -> str:
    return str(language.months["format"]["abbreviated"][month])
