"""Form fields that depend on the reader's language."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

from babel.numbers import format_decimal, get_group_symbol
from wtforms import Field, SelectChoice, SelectField
from wtforms.widgets import TextInput

from dashboard.core import i18n, languages
from dashboard.core.i18n import _

_PLAIN = re.compile(r"(?P<whole>[0-9]{0,9})(?:[.,](?P<decimals>[0-9]{1,9}))?")
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<sign>[., ])[0-9]{3}(?:(?P=sign)[0-9]{3})?)"
    r"(?:(?!(?P=sign))[.,](?P<decimals>[0-9]{1,9}))?"
)


class NumberField(Field):
    """A number as the reader writes it. It is a text input, since a browser's number input may drop a comma."""

    widget = TextInput()

    def __init__(self, label: str, *, most: float, **options: Any) -> None:
        super().__init__(label, **options)
        self.most = most

    def _value(self) -> str:
        if self.raw_data:
            return str(self.raw_data[0])
        return "" if self.data is None else i18n.exact(Decimal(str(self.data)).normalize())

    def read(self, text: str) -> Decimal | None:
        """None if it is no number. "2,5" and "2.5" mean the same to everyone, but "2,500" does not."""
        text = " ".join(text.split())
        plain, grouped = (_number_in(pattern.fullmatch(text)) for pattern in (_PLAIN, _GROUPED))
        if plain is None or grouped is None:
            return grouped if plain is None else plain
        if get_group_symbol(i18n.locale()) in text:
            return grouped
        if grouped > self.most:
            return plain
        raise ValueError(
            _(
                "“%(typed)s” can be read in two ways. Write it like 2500, or like %(example)s.",
                typed=text,
                example=i18n.number(2.5),
            )
        )


class PaceField(NumberField):
    """So many a second. The action checks its limits."""

    def __init__(self, label: str, **options: Any) -> None:
        super().__init__(label, render_kw={"inputmode": "decimal", "autocomplete": "off"}, **options)

    def process_formdata(self, valuelist: list[str]) -> None:
        if valuelist:
            if (pace := self.read(valuelist[0])) is None:
                raise ValueError(_("Give a number, such as %(example)s.", example=i18n.number(2.5)))
            self.data = float(pace)


class LanguageField(SelectField):
    """Each choice shows how it writes a number. `unset` is the label of a first choice, which is none of them."""

    def __init__(self, label: str, *, unset: str | None = None, **options: Any) -> None:
        first = [SelectChoice("", unset)] if unset else []
        super().__init__(label, choices=[*first, *_language_choices()], **options)


@cache
def _language_choices() -> list[SelectChoice]:
    return [
        SelectChoice(
            tag,
            f"{languages.name_of(tag)} · {format_decimal(1234.5, locale=languages.locale_of(tag))}",
            render_kw={"lang": tag, "translate": "no"},
        )
        for tag in languages.TAGS
    ]


def _number_in(match: re.Match[str] | None) -> Decimal | None:
    if not match or not match[0]:
        return None
    return Decimal(f"{re.sub('[., ]', '', match['whole'])}.{match['decimals'] or ''}")
