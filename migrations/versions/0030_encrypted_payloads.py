"""Encrypts the payloads, and replaces their ids and digests with keyed hashes.

It is one transaction. The caller has checked the key, and afterwards clears SQLite's free pages and log.
The formats are written out here, so that this goes on working whatever becomes of the app's code.
"""

import base64
import json
import secrets
from hashlib import blake2b, sha256

import sqlalchemy as sa
from alembic import context, op
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

revision = "0030"
down_revision = "0029"

BATCH = 500
STARTS = {8: 8, 12: 3, 16: 3, 24: 3}


def upgrade() -> None:
    _create_tables()
    connection = op.get_bind()
    if connection.scalar(sa.text("SELECT count(*) FROM installation")) == 0:
        return  # A new database gets its keys when it is first opened.
    cipher_key, hash_key = secrets.token_bytes(32), secrets.token_bytes(32)
    content = _seal(json.dumps({"cipher_keys": [cipher_key.hex()], "hash_keys": [hash_key.hex()]}))
    connection.execute(sa.text("INSERT INTO keyring VALUES (1, :content, true)"), {"content": content})
    following = sa.text("SELECT * FROM events WHERE id > :last ORDER BY id LIMIT :limit")
    last = 0
    while events := connection.execute(following, {"last": last, "limit": BATCH}).all():
        _hash_keys(connection, events, hash_key)
        _encrypt(connection, events, cipher_key, hash_key)
        last = events[-1].id
    if connection.dialect.name == "postgresql":
        # Each is written to new files without its old rows, even while an older snapshot is open.
        op.execute(
            "ALTER TABLE events ALTER body TYPE bytea USING body || '', ALTER digest TYPE text USING digest || ''"
        )
        op.execute("ALTER TABLE event_keys ALTER value TYPE text USING value || ''")


def _create_tables() -> None:
    op.add_column("events", sa.Column("gone", sa.String(length=32)))
    op.create_table(
        "keyring",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("scrub_due", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_keyring"),
    )
    op.create_table(
        "event_aliases",
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["event_id"], ["events.id"], name="fk_event_aliases_event_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("value", "event_id", name="pk_event_aliases"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_event_aliases_event_id", "event_aliases", ["event_id"])
    op.create_table(
        "erasures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("id_hash", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("search_key", sa.Text()),
        sa.Column("last_event_id", sa.Integer()),
        sa.PrimaryKeyConstraint("id", name="pk_erasures"),
    )
    op.create_table(
        "erased_payloads",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_erased_payloads"),
    )
    op.create_table(
        "recent_reads",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("actor", "route", "subject")),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("actor", "route", "subject", name="pk_recent_reads"),
    )


def _encrypt(connection: sa.Connection, events: list[sa.Row], cipher_key: bytes, hash_key: bytes) -> None:
    label, cipher = sha256(cipher_key).digest()[:4], AESGCM(cipher_key)
    rows = [
        {
            "id": event.id,
            "body": label + (nonce := secrets.token_bytes(12)) + cipher.encrypt(nonce, event.body, None),
            "digest": event.digest and _hash(hash_key, event.body),
        }
        for event in events
    ]
    connection.execute(sa.text("UPDATE events SET body = :body, digest = :digest WHERE id = :id"), rows)


def _hash_keys(connection: sa.Connection, events: list[sa.Row], hash_key: bytes) -> None:
    """A key that is neither in the payload nor the correlation id is that of a delivery that brought a copy."""
    old = connection.execute(
        sa.text(
            "DELETE FROM event_keys WHERE event_id BETWEEN :first AND :last RETURNING value, event_id, links"
        ),
        {"first": events[0].id, "last": events[-1].id},
    ).all()
    others = {each.id: _values_in(each.body) | {(each.correlation_id or "").lower()} for each in events}
    aliases = {(each.provider_id.lower(), each.id) for each in events}
    aliases |= {(value, event_id) for value, event_id, _ in old if value not in others[event_id]}
    connection.execute(
        sa.text("INSERT INTO event_aliases VALUES (:value, :event_id)"),
        [{"value": value, "event_id": event_id} for value, event_id in aliases],
    )
    if old:
        connection.execute(
            sa.text("INSERT INTO event_keys (value, event_id, links) VALUES (:value, :event_id, :links)"),
            [row._asdict() | {"value": _search_key(hash_key, row.value)} for row in old],
        )


def _values_in(body: bytes) -> set[str]:
    try:
        waiting = [json.loads(body, parse_float=str, parse_int=str, parse_constant=str)]
    except (ValueError, RecursionError):
        return set()
    found = set()
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict | list):
            waiting.extend(node.values() if isinstance(node, dict) else node)
        else:
            found.add(str(node).encode(errors="replace").decode().lower())
    return found


def _search_key(key: bytes, value: str) -> str:
    steps = (_hash(key, value[:length].encode())[:digits] for length, digits in STARTS.items())
    return "".join(steps) + _hash(key, value.encode())[-15:]


def _hash(key: bytes, value: bytes) -> str:
    return blake2b(value, key=key, digest_size=16).hexdigest()


def _seal(text: str) -> str:
    derivation = HKDF(SHA256(), length=32, salt=None, info=b"hookwatch secrets at rest")
    key = derivation.derive(context.config.attributes["secret_key"].encode())
    return Fernet(base64.urlsafe_b64encode(key)).encrypt(text.encode()).decode()
