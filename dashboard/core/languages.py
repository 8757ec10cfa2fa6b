"""The languages that can be chosen, each with its countries' ways of writing numbers, and which one a tag means."""

import re
from collections.abc import Iterable
from functools import cache

from babel import Locale

from dashboard.core import catalogs
from dashboard.core.errors import BadInput
from dashboard.core.i18n import ENGLISH, Language, _

COUNTRIES = {
    "en": "GB",
    "es": "AR BO CL CO CR CU DO EC ES GT HN MX NI PA PE PR PY SV US UY VE",
    "pt": "PT",
}
TAGS = tuple(
    tag for code in catalogs.NAMES for tag in (code, *(f"{code}-{each}" for each in COUNTRIES[code].split()))
)
BORROWED_FORMATS = {"en-GB": "en", "es": "es-CR"}
"""Mexico's 1,234 is a decimal in Argentina, and 1.234 is one in Mexico. Costa Rica's 1 234 is safe in both."""


def best(wanted: Iterable[str]) -> str | None:
    """The tag for the first language that Hookwatch has, with the first country that is named for it."""
    parts = [re.split("[-_]", each.strip()) for each in wanted]
    code = next((first.lower() for first, *_rest in parts if first.lower() in catalogs.NAMES), None)
    tags = (f"{code}-{part.upper()}" for first, *rest in parts if first.lower() == code for part in rest)
    return next((tag for tag in tags if tag in TAGS), code)


def read(text: str) -> str:
    """The tag for what someone typed, such as "pt-BR"."""
    if tag := best([text]):
        return tag
    raise BadInput(
        _(
            "The language must be one of %(codes)s. It may name a country, as es-MX does.",
            codes=", ".join(catalogs.NAMES),
        )
    )


@cache
def load(tag: str) -> Language:
    """A tag that is no longer offered gives its nearest."""
    tag = best([tag]) or ENGLISH.tag
    return Language(tag, locale_of(tag), catalogs.load(tag.partition("-")[0]))


@cache
def locale_of(tag: str) -> Locale:
    return Locale.parse(BORROWED_FORMATS.get(tag, tag), sep="-")


def name_of(tag: str) -> str:
    """As its own speakers call it, such as "Español (México)"."""
    code, _dash, country = tag.partition("-")
    name = catalogs.NAMES[code]
    return f"{name} ({locale_of(code).territories[country]})" if country else name
