"""Makes a synced history longer in SQL, which is much quicker than a sync of it all.

Each copy lies before the last, with ids of its own. Its rows, dead letters, unique errors, counts and incidents are
those that a sync would have stored.
"""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from flask import Flask

from dashboard.core.database import MICROSECOND, db, from_micros, to_micros
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import outcome_tallies
from dashboard.mirror.deliveries.changed import SLOT
from dashboard.mirror.deliveries.tallies import HOUR

_HOUR, _SLOT = HOUR // MICROSECOND, SLOT // MICROSECOND
_NEW_ID = "substr({0}, 1, 24) || printf('%012x', copy)"
_NEW_KEY = "{0} + copy * :keys"
_NEW_ERROR = "{0} + copy * ({0} IN unique_errors)"
_EARLIER = "{0} - copy * :span"
_OLD_INCIDENTS = "SELECT id FROM incidents WHERE id <= :keys AND ended_at < :end"
COPIED = {
    "errors": ("id IN unique_errors", {"id": "{0} + copy", "text folded": "{0} || ' ' || copy"}),
    "deliveries": (
        "id <= :keys AND created_at < :end",
        {
            "id": _NEW_KEY,
            "provider_id": _NEW_ID,
            "error_id": _NEW_ERROR,
            "created_at last_attempt_at failed_at": _EARLIER,
        },
    ),
    "chains": (
        "id <= :keys AND occurred_at < :end",
        {
            "id head_id latest_id": _NEW_KEY,
            "provider_id": _NEW_ID,
            "error_id": _NEW_ERROR,
            "occurred_at failed_at": _EARLIER,
        },
    ),
    "tallies": (f"grain != 'total' AND hour < :end / {_HOUR}", {"hour": f"{_EARLIER} / {_HOUR}"}),
    "incidents": (
        f"id IN ({_OLD_INCIDENTS})",
        {"id merged_into_id": _NEW_KEY, "started_at last_failure_at ended_at": _EARLIER},
    ),
    "incident_slices": (
        f"incident_id IN ({_OLD_INCIDENTS})",
        {"incident_id": _NEW_KEY, "slot": f"{_EARLIER} / {_SLOT}"},
    ),
}
"""By table: which rows are copied, and how the columns that differ in a copy are worked out."""
TOTALS = """
REPLACE INTO tallies (grain, endpoint_id, hour, event_type, status, count)
SELECT 'total', endpoint_id, 0, event_type, status, sum(count) FROM tallies WHERE grain = 'detail' GROUP BY 2, 4, 5;
REPLACE INTO chain_tallies (endpoint_id, state, cause, event_type, count)
SELECT endpoint_id, state, cause, event_type, count(*) FROM chains GROUP BY 1, 2, 3, 4;
"""
AGREES = """
SELECT (SELECT count(*) FROM deliveries),
    (SELECT sum(count) FROM tallies WHERE grain = 'total'),
    (SELECT sum(count) FROM tallies WHERE grain = 'hour'),
    (SELECT sum(count) FROM outcome_tallies WHERE grain = 'total')
"""


def multiply(path: Path, times: int, before: datetime) -> int:
    """Repeat the history up to that hour, which holds no retry or redelivery. Returns the number of deliveries."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-1000000")
        keys, first = database.execute("SELECT max(id), min(created_at) FROM deliveries").fetchone()
        end = to_micros(before) // _HOUR * _HOUR
        values = {"keys": keys, "end": end, "span": end - first // _HOUR * _HOUR}
        _copy_rows(database, times, values)
        database.executescript(f"{TOTALS} PRAGMA journal_mode=WAL;")
        _count_outcomes(path, database, values)
        [rows] = set(database.execute(AGREES).fetchone())
    return int(rows)


def _copy_rows(database: sqlite3.Connection, times: int, values: dict[str, int]) -> None:
    """The deliveries' indexes are built afterwards, which is quicker than keeping them up."""
    indexes = database.execute(
        "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = 'deliveries' AND sql NOT NULL"
    ).fetchall()
    database.executescript(
        "CREATE TEMP TABLE copies (copy INTEGER PRIMARY KEY);"
        "CREATE TEMP TABLE unique_errors (id INTEGER PRIMARY KEY);"
        "INSERT INTO unique_errors SELECT error_id FROM deliveries GROUP BY 1 HAVING count(*) = 1;"
        + "".join(f"DROP INDEX {name};" for name, _sql in indexes)
    )
    database.executemany("INSERT INTO copies VALUES (?)", [(number,) for number in range(1, times)])
    for table, (which, differences) in COPIED.items():
        changed = {name: how for names, how in differences.items() for name in names.split()}
        columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        copied = ", ".join(changed.get(name, "{0}").format(name) for name in columns)
        database.execute(
            f"INSERT INTO {table} SELECT {copied} FROM copies CROSS JOIN {table} WHERE {which}", values
        )
    database.executescript("".join(f"{sql};" for _name, sql in indexes))


def _count_outcomes(path: Path, database: sqlite3.Connection, values: dict[str, int]) -> None:
    """These counts go by calendar month, so Hookwatch's own code makes them."""
    app = Flask(__name__)
    app.config["SQLALCHEMY_DATABASE_URI"] = f"sqlite:///{path}"
    db.init_app(app)
    copies = "WHERE id > :keys AND endpoint_id + 0 = :endpoint"
    with app.app_context():
        for (key,) in database.execute("SELECT id FROM endpoints").fetchall():
            its = values | {"endpoint": key}
            deliveries = database.execute(
                f"SELECT created_at, status, attempt_count, last_attempt_at FROM deliveries {copies}", its
            )
            chains = (
                {"occurred_at": from_micros(at), "recovered_at": None, "state": state, "first_status": status}
                for at, state, status in database.execute(
                    f"SELECT occurred_at, state, first_status FROM chains {copies}", its
                )
            )
            with transaction():
                outcome_tallies.replace_deliveries(key, deliveries, [])
                outcome_tallies.replace_chains(key, chains, [])
        db.engine.dispose()
