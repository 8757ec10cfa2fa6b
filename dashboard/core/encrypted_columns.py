"""Column types for whatever comes from a payload. They encrypt on the way in, so no query can compare them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import sqlalchemy as sa
from flask import g

from dashboard.core import keyring

T = TypeVar("T")


class Encrypted(sa.TypeDecorator[T]):
    impl = sa.LargeBinary
    cache_ok = True

    discloses = True
    """Whoever reads it has read from a payload, as far as the audit log is concerned."""

    def to_bytes(self, value: T) -> bytes:
        raise NotImplementedError

    def from_bytes(self, clear: bytes) -> T:
        raise NotImplementedError

    def process_bind_param(self, value: T | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else keyring.current().encrypt(self.to_bytes(value))

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> T | None:
        if value is None:
            return None
        clear = keyring.current().decrypt(value)
        if clear and self.discloses:
            g.payload_decrypted = True
        return self.from_bytes(clear)


class EncryptedBytes(Encrypted[bytes]):
    cache_ok = True

    def to_bytes(self, value: bytes) -> bytes:
        return value

    def from_bytes(self, clear: bytes) -> bytes:
        return clear


class EncryptedText(Encrypted[str]):
    cache_ok = True

    def __init__(self, discloses: bool = True) -> None:
        super().__init__()
        self.discloses = discloses

    def to_bytes(self, value: str) -> bytes:
        return value.encode()

    def from_bytes(self, clear: bytes) -> str:
        return clear.decode()


def as_stored(column: sa.SQLColumnExpression[T]) -> sa.ColumnElement[bytes]:
    return sa.type_coerce(column, sa.LargeBinary)


def take_disclosure() -> bool:
    """Whether anything from a payload has been decrypted since this was last asked."""
    return bool(g.pop("payload_decrypted", False))


@contextmanager
def undisclosed() -> Iterator[None]:
    """For work that a page may happen to do, and that shows its reader nothing."""
    before = take_disclosure()
    try:
        yield
    finally:
        g.payload_decrypted = before
