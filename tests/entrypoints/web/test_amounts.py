"""An amount is shortened for reading, and loses no digit."""

from decimal import Decimal

import pytest
from babel import Locale

from dashboard.core import i18n
from dashboard.entrypoints.web.formats import amount_parts


@pytest.mark.parametrize(
    ("amount", "shown", "rest"),
    [
        ("100", "100.00", ""),
        ("10.500000000000000000", "10.50", ""),
        ("0E-18", "0.00", ""),
        ("1E+3", "1,000.00", ""),
        ("9.999", "9.99", "9"),
        ("-1234.5678", "-1,234.56", "78"),
        ("0.0012345", "0.00123", "45"),
        ("1E-18", "0.000000000000000001", ""),
        ("123456789012345.123456789012345678", "123,456,789,012,345.12", "3456789012345678"),
    ],
)
def test_it_is_cut_after_its_cents_or_its_first_digits(amount, shown, rest):
    parts = amount_parts(Decimal(amount))

    assert (parts.shown, parts.rest) == (shown, rest)
    assert Decimal(parts.exact) == Decimal(amount) == Decimal((shown + rest).replace(",", ""))


@pytest.mark.parametrize(("region", "shown"), [("pt_BR", "1.234.567,89"), ("es_MX", "1,234,567.89")])
def test_it_has_the_readers_separators(region, shown):
    token = i18n.language.set(i18n.ENGLISH._replace(locale=Locale.parse(region)))
    parts = amount_parts(Decimal("1234567.891"))
    i18n.language.reset(token)

    assert parts == ("1234567.891", shown, "1")
