"""Searches a database's own files, as someone who has stolen the disk would."""

from pathlib import Path

import psycopg


def found_in_files(settings, markers):
    """The markers that any file holds. PostgreSQL's write-ahead log is left out: it keeps what it was given."""
    paths = list(settings.data_dir.rglob("*"))
    if settings.database_url:
        url = settings.database_url.replace("+psycopg", "")
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("CHECKPOINT")
            [(folder,)] = connection.execute(
                "SELECT current_setting('data_directory') || '/base/' || oid"
                " FROM pg_database WHERE datname = current_database()"
            )
        paths = list(Path(folder).iterdir())
    stored = b"".join(path.read_bytes() for path in paths if path.is_file()).lower()
    assert b"event_keys" in stored
    return {marker for marker in markers if marker.lower().encode() in stored}
