"""Carries into a restored backup what people have decided since, from the database that it replaces."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.accounts.holds import Hold
from dashboard.accounts.models import ApiToken, RecoveryCode, RemovedUser, SignInPolicy, User
from dashboard.audit.models import Entry
from dashboard.audit.tallies import JobTally
from dashboard.core import installation
from dashboard.core.database import Model, batches, changed_rows, db, table, upsert
from dashboard.core.encryption import WrongKey, unseal
from dashboard.core.errors import UserError
from dashboard.core.idempotency import UsedKey
from dashboard.maintenance import opening, storage
from dashboard.maintenance.carry_over_chains import carry_chains
from dashboard.maintenance.carry_over_endpoints import carry_endpoint_moves, carry_endpoints
from dashboard.maintenance.carry_over_incidents import carry_incidents
from dashboard.maintenance.carry_over_replays import carry_replays
from dashboard.maintenance.carry_over_secrets import carry_secrets
from dashboard.maintenance.continuity import continues_backup
from dashboard.mirror.connections.models import Budget, Connection, FormerName
from dashboard.monitoring.alerts import after_restore
from dashboard.monitoring.alerts.channel_models import Channel, Heartbeat
from dashboard.monitoring.reports.models import ReportTarget
from dashboard.monitoring.rule_settings import ConnectionThresholds, RuleSetting
from dashboard.monitoring.setup.models import SkippedStep
from dashboard.settings import Settings

ACCESS = (User, RecoveryCode, RemovedUser, SignInPolicy, ApiToken, UsedKey, Hold)
TAKEN_WHOLE = (*ACCESS, FormerName, Budget, RuleSetting, ConnectionThresholds, ReportTarget, SkippedStep)
SECRETS: dict[type[Model], str] = {Connection: "password", Channel: "url", Heartbeat: "url"}


@contextmanager
def replaced_database(settings: Settings) -> Iterator[Session | None]:
    """None unless the data folder holds a sound database that was in use until now."""
    if not (storage.has_database(settings.data_dir) and _is_current(settings)):
        yield None
        return
    with Session(sa.create_engine(storage.sqlite_url(settings.data_dir), poolclass=sa.NullPool)) as replaced:
        yield replaced


def carry_over(replaced: Session) -> bool:
    """Into the open database, in the caller's transaction. Says whether it could."""
    if not continues_backup(replaced):
        return False
    for model, secret in SECRETS.items():
        _carry_in_place(replaced, model, secret)
    changed_rows(sa.update(Connection).values(refusal=None))  # It may have been of a password that was lost.
    for model in (*TAKEN_WHOLE, JobTally):
        changed_rows(sa.delete(model))
        _copy(replaced, model)
    _copy(replaced, Entry, Entry.id > db.session.scalar(sa.func.max(Entry.id)))
    endpoint_ids = carry_endpoints(replaced)
    carry_secrets(replaced, endpoint_ids)
    carry_endpoint_moves(replaced, endpoint_ids)
    carry_chains(replaced, endpoint_ids)
    carry_replays(replaced, endpoint_ids)
    carry_incidents(replaced, endpoint_ids)
    after_restore.carry_over_threads(replaced)
    _carry_used_ids(replaced)
    installation.current().place = installation.CAUGHT_UP
    return True


def _is_current(settings: Settings) -> bool:
    """Opening it brings it to the schema that the backup will have."""
    try:
        with opening.opened(settings, "unused"):
            sound = db.session.scalar(sa.text("PRAGMA quick_check")) == "ok"
            row = installation.current()
            return sound and not row.moving_to and row.place in (installation.here(), installation.CAUGHT_UP)
    except (UserError, sa.exc.DatabaseError):
        return False


def _carry_in_place(replaced: Session, model: type[Model], secret: str) -> None:
    """For rows that others point at, and that have one id in both. A secret that was lost since is the backup's."""
    rows = table(model)
    theirs = [row._asdict() for row in replaced.execute(rows.select())]
    ours = {row.id: row._asdict()[secret] for row in db.session.execute(rows.select())}
    changed_rows(rows.delete().where(rows.c.id.not_in([row["id"] for row in theirs])))
    if "name" in rows.c:  # Names are unique, and one may have passed to another row.
        changed_rows(rows.update().values(name=sa.func.hex(sa.func.randomblob(16))))
    for row in theirs:
        if row[secret] and not _is_usable(row[secret]) and not row.get("removed_at"):
            row[secret] = ours.get(row["id"], row[secret])
        db.session.execute(upsert(model).values(row).on_conflict_do_update(index_elements=["id"], set_=row))


def _is_usable(sealed: str) -> bool:
    try:
        return bool(unseal(sealed))
    except WrongKey:
        return False


def _copy(replaced: Session, model: type[Model], *conditions: sa.ColumnElement[bool]) -> None:
    for batch in batches(replaced.execute(table(model).select().where(*conditions))):
        db.session.execute(table(model).insert(), [row._asdict() for row in batch])


def _carry_used_ids(replaced: Session) -> None:
    """A link to job 7, which the backup lacks, must not come to mean another job."""
    used = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
    for name, last in replaced.execute(used.select()):
        ours = db.session.scalar(used.delete().where(used.c.name == name).returning(used.c.seq))
        db.session.execute(used.insert().values(name=name, seq=max(last, ours or 0)))
