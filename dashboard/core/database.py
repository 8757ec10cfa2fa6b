"""The database handle, its column types, and the few statements that differ between engines."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from enum import Enum
from functools import cache, lru_cache
from itertools import islice
from typing import Any, ClassVar, Protocol, TypeVar, cast

import sqlalchemy as sa
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, InstrumentedAttribute, Session, SessionTransaction

from dashboard.core import messages
from dashboard.core.messages import Message

T = TypeVar("T")
Upsert = sqlite.Insert | postgresql.Insert

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
BATCH = 1000
STALL_SECONDS = 30
"""How long a frozen process may keep its locks on PostgreSQL."""
PRAGMAS = (
    "busy_timeout=60000",
    "journal_mode=WAL",
    "synchronous=FULL",  # A claim forgotten in a power cut would be a call made twice.
    "foreign_keys=ON",
    "temp_store=MEMORY",
    "secure_delete=ON",  # An erased payload must not linger in a free page.
    "wal_autocheckpoint=16000",  # Pages. By default, a long sync copies its whole index again at each commit.
)


def to_micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + micros * MICROSECOND


def micros(column: sa.SQLColumnExpression[datetime]) -> sa.ColumnElement[int]:
    """A column of moments as it is stored, for arithmetic and for reading rows by the thousand."""
    return sa.type_coerce(column, sa.BigInteger)


class Instant(sa.TypeDecorator[datetime]):
    """A moment, stored as microseconds since 1970 in UTC: compact, and the same arithmetic everywhere."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else to_micros(value)

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else from_micros(value)


class StoredMessage(sa.TypeDecorator[Message]):
    """A message's code and parameters, as JSON."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Message | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else messages.encode(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Message | None:
        return None if value is None else messages.decode(value)


class Model(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        datetime: Instant,
        str: sa.Text,
        Message: StoredMessage,
        Enum: sa.Enum(Enum, native_enum=False, length=32, values_callable=lambda e: [m.value for m in e]),
    }


class Keyed(Protocol):
    @property
    def id(self) -> int: ...


db = SQLAlchemy(metadata=Model.metadata)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    condition = sa.text(where)
    return sa.Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


def table(model: type[Model]) -> sa.Table:
    """The model's table, for bulk statements that have no use for objects."""
    return cast(sa.Table, model.__table__)


def among(column: sa.SQLColumnExpression[int], rows: Iterable[Keyed]) -> sa.ColumnElement[bool]:
    return column.in_([row.id for row in rows])


def one_of(column: InstrumentedAttribute[T], values: Sequence[T]) -> sa.ColumnElement[bool]:
    """`IN`, for keys or texts by the thousand. They travel as one parameter, which costs far less."""
    if db.engine.dialect.name == "sqlite":
        return column.in_(
            sa.select(sa.func.json_each(json.dumps(list(values))).table_valued("value").c.value)
        )
    return column == sa.any_(sa.literal(list(values), sa.ARRAY(column.type)))


def unindexed(column: InstrumentedAttribute[T]) -> sa.ColumnElement[T]:
    """The same value, as a sum that no index holds. SQLite has no statistics here, and would pick the wrong one."""
    return _as_sum(column)


@lru_cache(maxsize=64)
def _as_sum(column: InstrumentedAttribute[Any]) -> sa.ColumnElement[Any]:
    return column.concat("") if isinstance(column.type, sa.String) else column + 0


def preload(row: Model | None, *relationships: InstrumentedAttribute[Any]) -> None:
    """Read one row's relationships now, since a template may run no query. A list needs a loader option instead."""
    for relationship in relationships if row else ():
        getattr(row, relationship.key)


def upsert(model: type[Model]) -> Upsert:
    """An INSERT that takes `on_conflict_do_nothing` and `on_conflict_do_update`."""
    dialect = sqlite if db.engine.dialect.name == "sqlite" else postgresql
    return cast(Upsert, dialect.insert(table(model)))


def once_per_engine(build: Callable[[type[Model]], T]) -> Callable[[type[Model]], T]:
    """For a statement that takes longer to build than to run, and whose form depends on the engine."""
    by_dialect = cache(lambda model, _dialect: build(model))
    return lambda model: by_dialect(model, db.engine.dialect.name)


def autocommit() -> sa.Connection:
    """A connection outside the session, on which each statement stands alone.

    On PostgreSQL that saves the round trips of `BEGIN` and `ROLLBACK`, and a rollback drops every prepared statement.
    """
    return db.engine.connect().execution_options(isolation_level="AUTOCOMMIT")


@contextmanager
def urgent_write() -> Iterator[sa.Connection]:
    """A transaction on SQLite, outside the session, that takes the write lock within a few milliseconds of its release.

    Left to itself, SQLite tries less and less often, and then misses the gaps between another writer's batches.
    """
    with db.engine.begin() as connection:
        patience_ms = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
        connection.exec_driver_sql("PRAGMA busy_timeout=8")
        try:
            _take_write_lock(connection, deadline=time.monotonic() + patience_ms / 1000)
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={patience_ms}")
        yield connection


def _take_write_lock(connection: sa.Connection, deadline: float) -> None:
    while True:
        try:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return
        except sa.exc.OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            if not busy or time.monotonic() > deadline:
                raise


def changed_rows(statement: sa.Executable) -> int:
    """Run a conditional write, and say how many rows met the condition."""
    result = db.session.execute(
        statement, execution_options={"synchronize_session": False, "preserve_rowcount": True}
    )
    return cast(sa.CursorResult[Any], result).rowcount


def lock(model: type[Model], key: int) -> None:
    """Keep other writers of this row waiting until the transaction ends, and forget what was read before."""
    session = db.session()
    session.flush()
    held = session.info.setdefault("locks", set())
    if (model, key) not in held:
        session.execute(_locking(model, db.engine.dialect.name), {"key": key})
        session.expire_all()
        held.add((model, key))


@cache
def _locking(model: type[Model], dialect: str) -> sa.Executable:
    rows = table(model)
    if dialect == "sqlite":  # It has no row locks: any write takes the one lock that it has.
        return rows.update().where(sa.false()).values(id=sa.bindparam("key"))
    limit = sa.func.set_config("idle_in_transaction_session_timeout", f"{STALL_SECONDS}s", True)
    return sa.select(rows.c.id, limit).where(rows.c.id == sa.bindparam("key")).with_for_update(key_share=True)


@sa.event.listens_for(Session, "after_transaction_end")
def _forget_locks(session: Session, transaction: SessionTransaction) -> None:
    if transaction.parent is None:
        session.info.pop("locks", None)


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


@sa.event.listens_for(sa.Engine, "connect")
def _configure_sqlite(connection: object, _record: object) -> None:
    if isinstance(connection, sqlite3.Connection):
        connection.executescript("".join(f"PRAGMA {pragma};" for pragma in PRAGMAS))
