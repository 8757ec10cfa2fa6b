"""The random keys that encrypt and hash whatever comes from a payload. The secret key seals them in the database."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b, sha256
from typing import Self, cast

import sqlalchemy as sa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from flask import current_app
from pydantic import TypeAdapter
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model, db, upsert
from dashboard.core.encryption import Sealed, WrongKey, is_lost, seal, unseal
from dashboard.core.i18n import _
from dashboard.core.transactions import transaction

LABEL = 4
"""A ciphertext starts with this many bytes that say which key it needs. Its nonce follows."""
NONCE = 12


class StoredKeyring(Model):
    __tablename__ = "keyring"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    content: Mapped[str] = mapped_column(Sealed)
    scrub_due: Mapped[bool] = mapped_column(server_default=sa.false())
    """A migration has encrypted the payloads, and the database's files may still hold their clear text."""


@dataclass(frozen=True)
class Keyring:
    """Keys in hex. The first of each kind is the one in use."""

    cipher_keys: tuple[str, ...]
    """There are others until all that they encrypted has been encrypted again."""
    hash_keys: tuple[str, ...]
    """The others came with erasures that a restore carried over."""

    @classmethod
    def generate(cls) -> Self:
        return cls((secrets.token_hex(32),), (secrets.token_hex(32),))

    @classmethod
    def unsealed(cls, content: str) -> "Keyring":
        return _AS_JSON.validate_json(unseal(content))

    def sealed(self) -> str:
        return seal(_AS_JSON.dump_json(self).decode())

    @cached_property
    def label(self) -> bytes:
        return next(iter(self._ciphers))

    def encrypt(self, clear: bytes) -> bytes:
        nonce = secrets.token_bytes(NONCE)
        return self.label + nonce + self._ciphers[self.label].encrypt(nonce, clear, None)

    def opens(self, stored: bytes) -> bool:
        return stored[:LABEL] in self._ciphers

    def decrypt(self, stored: bytes) -> bytes:
        if not self.opens(stored):
            raise WrongKey(
                _("A payload was encrypted with another key. Restart Hookwatch with the database’s key.")
            )
        return self._ciphers[stored[:LABEL]].decrypt(
            stored[LABEL : LABEL + NONCE], stored[LABEL + NONCE :], None
        )

    def hash(self, value: bytes) -> str:
        return _keyed_hash(self.hash_keys[0], value)

    def every_hash(self, value: bytes) -> list[str]:
        return [_keyed_hash(key, value) for key in self.hash_keys]

    @cached_property
    def _ciphers(self) -> dict[bytes, AESGCM]:
        return {sha256(key).digest()[:LABEL]: AESGCM(key) for key in map(bytes.fromhex, self.cipher_keys)}


_AS_JSON = TypeAdapter(Keyring)


def current() -> Keyring:
    if (ring := current_app.extensions.get("keyring")) is None:
        raise WrongKey(_("The secret key does not open the payloads. Put the right one back."))
    return cast(Keyring, ring)


@transaction()
def ensure() -> None:
    """Give a new database its keys."""
    if db.session.get(StoredKeyring, 1) is None:
        first = upsert(StoredKeyring).values(id=1, content=Keyring.generate().sealed())
        db.session.execute(first.on_conflict_do_nothing())


def stored() -> StoredKeyring:
    return db.session.get_one(StoredKeyring, 1)


def load() -> bool:
    """Keep the keys in memory, if the secret key opens them. They are replaced only while nothing else runs."""
    content = stored().content
    current_app.extensions["keyring"] = ring = None if is_lost(content) else Keyring.unsealed(content)
    return ring is not None


def replace(ring: Keyring) -> None:
    """In the caller's transaction."""
    stored().content = ring.sealed()
    current_app.extensions["keyring"] = ring


def _keyed_hash(key: str, value: bytes) -> str:
    return blake2b(value, key=bytes.fromhex(key), digest_size=16).hexdigest()
