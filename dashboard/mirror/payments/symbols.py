"""The cache of asset symbols."""

from collections.abc import Collection, Iterable, Mapping

import sqlalchemy as sa

from dashboard.core import keyring
from dashboard.core.database import db, upsert
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.payments.models import AssetSymbol
from dashboard.mirror.payments.money import UNKNOWN_ASSET, Asset, MoneyTotal, combine
from dashboard.providers.profile import Capability


class Symbols:
    """Every cached symbol, read once. There are a handful."""

    def __init__(self) -> None:
        rows = db.session.execute(
            sa.select(AssetSymbol.connection_id, AssetSymbol.reference, AssetSymbol.symbol)
        )
        self._known = {(connection_id, reference): symbol for connection_id, reference, symbol in rows}

    def asset(self, connection: Connection, reference: str | None) -> Asset:
        if reference is None:
            return UNKNOWN_ASSET
        symbol = (
            self._known.get((connection.id, reference)) if connection.can(Capability.ASSETS) else reference
        )
        return Asset(symbol) if symbol else Asset(reference=reference)

    def combine(self, connection: Connection, stored: Iterable[MoneyTotal]) -> list[MoneyTotal]:
        """Add up totals that were worked out earlier, when some of their symbols may not have been known."""
        return combine(
            each if each.asset.symbol else each._replace(asset=self.asset(connection, each.asset.reference))
            for each in stored
        )


def note_references(connection: Connection, references: Collection[str]) -> None:
    """Record that these assets are in use, so that the worker fetches any symbol that is missing."""
    if references and connection.can(Capability.ASSETS):
        rows = [_row(connection, each) for each in sorted(references)]
        db.session.execute(upsert(AssetSymbol).on_conflict_do_nothing(), rows)


def any_missing(connection: Connection) -> bool:
    unnamed = sa.select(AssetSymbol).filter_by(connection_id=connection.id, symbol=None)
    return bool(db.session.scalar(sa.select(unnamed.exists())))


def store(connection: Connection, symbols: Mapping[str, str]) -> None:
    insert = upsert(AssetSymbol)
    replace = insert.on_conflict_do_update(
        index_elements=["connection_id", "digest"], set_={"symbol": insert.excluded.symbol}
    )
    rows = [_row(connection, reference) | {"symbol": symbol} for reference, symbol in sorted(symbols.items())]
    if rows:
        db.session.execute(replace, rows)


def _row(connection: Connection, reference: str) -> dict[str, object]:
    digest = keyring.current().hash(reference.encode())
    return {"connection_id": connection.id, "digest": digest, "reference": reference}
