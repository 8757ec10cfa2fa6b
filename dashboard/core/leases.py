"""Leases: one process at a time does a named piece of work, and another takes over if it dies."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core import clock
from dashboard.core.database import Model, changed_rows, upsert
from dashboard.core.db_errors import FAILURES
from dashboard.core.transactions import stop_reading, transaction

TERM = timedelta(seconds=45)

stopping = threading.Event()
"""Set when the process has been asked to end. Work under a lease then starts no new call."""


class LeaseRecord(Model):
    __tablename__ = "leases"

    name: Mapped[str] = mapped_column(primary_key=True)
    holder: Mapped[str]
    expires_at: Mapped[datetime]


class LeaseLost(Exception):
    """The work is no longer this process's to do."""


class Lease:
    def __init__(self, name: str) -> None:
        self.name = name
        self.holder = secrets.token_hex(8)
        self._renewed_at = clock.now()

    @transaction()
    def take(self) -> bool:
        """A lease that would outlast a whole term was written by a fast clock, and holds nobody up."""
        self._renewed_at = now = clock.now()
        mine = {"holder": self.holder, "expires_at": now + TERM}
        free = (LeaseRecord.expires_at <= now) | (LeaseRecord.expires_at > clock.horizon() + TERM)
        taken = changed_rows(
            upsert(LeaseRecord)
            .values(name=self.name, **mine)
            .on_conflict_do_update(index_elements=["name"], set_=mine, where=free)
        )
        return taken == 1

    def keep(self) -> None:
        """Call between transactions, before each step. Raises `LeaseLost` if another has taken over."""
        if stopping.is_set():
            raise LeaseLost(self.name)
        now = clock.now()
        if abs(now - self._renewed_at) < TERM / 9:
            return
        with transaction():
            self.fence()
        self._renewed_at = now

    def fence(self) -> None:
        """Call before a transaction's first write. Nobody can then take over until it ends, however long a stall."""
        renewal = sa.update(LeaseRecord).where(*self._mine()).values(expires_at=clock.now() + TERM)
        if not changed_rows(renewal):
            raise LeaseLost(self.name)

    def release(self) -> None:
        """If the database is failing, the lease is left to run out."""
        stop_reading()
        with suppress(*FAILURES), transaction():
            changed_rows(sa.delete(LeaseRecord).where(*self._mine()))

    def _mine(self) -> list[sa.ColumnElement[bool]]:
        return [LeaseRecord.name == self.name, LeaseRecord.holder == self.holder]


@contextmanager
def try_lease(name: str) -> Iterator[Lease | None]:
    """The lease, or None if another holds it. Losing it ends the block quietly."""
    lease = Lease(name)
    if not lease.take():
        yield None
        return
    try:
        yield lease
    except LeaseLost:
        pass
    finally:
        lease.release()


@contextmanager
def wait_for_lease(name: str) -> Iterator[Lease]:
    """The lease, as soon as its holder has finished or died."""
    lease = Lease(name)
    while not lease.take():
        if stopping.is_set():
            raise LeaseLost(name)
        time.sleep(0.1)
    try:
        yield lease
    finally:
        lease.release()
