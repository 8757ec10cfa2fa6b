"""Skips a step of the setup guide, and takes that back. Doing either twice changes nothing."""

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, upsert
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.monitoring.setup import messages
from dashboard.monitoring.setup.guide import SetupGuide, SetupState
from dashboard.monitoring.setup.models import SetupStep, SkippedStep


@transaction()
def skip(step: SetupStep, actor: str) -> None:
    if not step.optional:
        raise UserError(_("Hookwatch needs a connection, so you cannot skip this step."))
    if SetupGuide(connections.live()).states[step] is SetupState.DONE:
        # Such a skip would be invisible, and would hide the reminder if the step ever had to be done again.
        raise UserError(_("That step is already done."))
    row = upsert(SkippedStep).values(step=step, skipped_by=actor, skipped_at=clock.now())
    if db.session.scalar(row.on_conflict_do_nothing().returning(SkippedStep.step)):
        audit.record(actor, "setup.skip", detail=messages.step_name(step))


@transaction()
def undo_skip(step: SetupStep, actor: str) -> None:
    if changed_rows(sa.delete(SkippedStep).filter_by(step=step)):
        audit.record(actor, "setup.undo_skip", detail=messages.step_name(step))
