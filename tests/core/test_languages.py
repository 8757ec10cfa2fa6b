from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from dashboard.core import i18n, languages


@pytest.mark.parametrize(
    ("tag", "count", "amount"),
    [
        ("en", "5,449.5", "1500.250"),
        ("es-MX", "5,449.5", "1500.250"),
        ("es-AR", "5.449,5", "1500,250"),
        ("es-CO", "5.449,5", "1500,250"),
        ("es", "5\xa0449,5", "1500,250"),
        ("pt", "5.449,5", "1500,250"),
        ("pt-PT", "5\xa0449,5", "1500,250"),
    ],
)
def test_numbers_follow_the_country(tag, count, amount):
    with i18n.speaking(languages.load(tag)):
        assert (i18n.number(5449.5), i18n.exact(Decimal("1500.250"))) == (count, amount)


@pytest.mark.parametrize(
    ("tag", "words"),
    [
        ("en-GB", ["12 sec", "3 hr 20 min", "1,200 days", "05 Aug 14:03:20"]),
        ("es-AR", ["12 s", "3 h 20 min", "1.200 días", "05 ago 14:03:20"]),
        ("pt", ["12 s", "3 h 20 min", "1.200 dias", "05 ago. 14:03:20"]),
    ],
)
def test_durations_and_dates_follow_the_language(tag, words):
    spans = [timedelta(seconds=12), timedelta(minutes=200), timedelta(days=1200)]

    with i18n.speaking(languages.load(tag)):
        assert [
            *map(i18n.duration, spans),
            i18n.day_and_time(datetime(2026, 8, 5, 14, 3, 20, tzinfo=UTC)),
        ] == words


def test_every_choice_loads_as_itself():
    assert tuple(languages.load(tag).tag for tag in languages.TAGS) == languages.TAGS
