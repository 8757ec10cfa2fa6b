"""Assets, and totals that keep every digit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal, Inexact
from typing import NamedTuple

_EXACT = Context(prec=MAX_PREC, traps=[Inexact])
"""The default context rounds to 28 digits, which 18 decimals and a large sum exceed."""


@dataclass(frozen=True)
class Asset:
    """One symbol is one asset, on whichever network. With neither part, the asset is unknown."""

    symbol: str | None = None
    reference: str | None = None
    """The provider's id, only where the symbol is unknown: it keeps two unnamed assets out of one total."""


UNKNOWN_ASSET = Asset()


class EventFacts(NamedTuple):
    event_type: str
    resource_id: str | None
    """The business id."""
    amount: Decimal | None
    """Only if its own payload has one. A settlement's is its gross."""
    asset: Asset
    reason: str | None


class MoneyTotal(NamedTuple):
    event_type: str
    asset: Asset
    events: int
    total: Decimal


def add_up(facts: Iterable[EventFacts]) -> list[MoneyTotal]:
    """Totals by event type and asset, of the events that have an amount."""
    return combine(
        MoneyTotal(each.event_type, each.asset, 1, each.amount) for each in facts if each.amount is not None
    )


def combine(parts: Iterable[MoneyTotal]) -> list[MoneyTotal]:
    """One total for each event type and asset. None spans types, since one payment's events repeat its amount."""
    counts: Counter[tuple[str, Asset]] = Counter()
    sums: dict[tuple[str, Asset], Decimal] = {}
    for event_type, asset, events, total in parts:
        counts[event_type, asset] += events
        sums[event_type, asset] = _EXACT.add(sums.get((event_type, asset), 0), total)
    return sorted((MoneyTotal(*key, counts[key], total) for key, total in sums.items()), key=_order)


def decimal_string(amount: Decimal) -> str:
    """Every digit, and no exponent: `str` would write 1E-18."""
    return f"{amount:f}"


def _order(total: MoneyTotal) -> tuple[str, bool, bool, str]:
    """Within a type, the assets with no symbol come last."""
    asset = total.asset
    return total.event_type, not asset.symbol, asset == UNKNOWN_ASSET, asset.symbol or asset.reference or ""
