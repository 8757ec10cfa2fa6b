"""What a person can do with an incident."""

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _, number
from dashboard.core.messages import Message, verbatim
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries.dismissals import read_reason
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.incidents import messages, queries
from dashboard.monitoring.incidents.figures import IncidentOutcome
from dashboard.monitoring.incidents.models import Incident, IncidentNote

LONGEST_NOTE = 4000


@transaction()
def add_note(incident: Incident, typed: str, actor: str) -> None:
    """A form that is sent twice adds it once."""
    text = "\n".join(map(one_line, typed.splitlines())).strip()
    if not 0 < len(text) <= LONGEST_NOTE:
        raise BadInput(_("Write a note, of at most %(limit)s characters.", limit=number(LONGEST_NOTE)))
    incident = _locked(incident)
    theirs = sa.select(IncidentNote.text).filter_by(incident_id=incident.id, author=actor)
    if db.session.scalar(theirs.order_by(IncidentNote.id.desc()).limit(1)) != verbatim(text):
        _record(incident, actor, "incident.add_note", verbatim(text))


@transaction()
def dismiss_cancelled(incident: Incident, reason: str, actor: str, seen: Seen = UNSEEN) -> None:
    """A cancelled delivery is not in the queue, so this is the only way to give it up."""
    incident = _locked(incident)
    seen.require(_("This incident"), **incident.cancellations)
    if size := incident.counts.cancelled:
        _set_dismissed(incident, incident.figures.count(IncidentOutcome.CANCELLED))
        _record(incident, actor, "incident.dismiss", messages.dismissed(size, read_reason(reason)))


@transaction()
def undo_dismissal(incident: Incident, actor: str, seen: Seen = UNSEEN) -> None:
    incident = _locked(incident)
    seen.require(_("This incident"), **incident.cancellations)
    if incident.cancelled_dismissed:
        _set_dismissed(incident, 0)
        _record(incident, actor, "incident.undo_dismiss", messages.dismissal_undone())


def _locked(incident: Incident) -> Incident:
    """It may have become part of another since it was read."""
    lock(Endpoint, incident.endpoint_id)
    return queries.get(incident.id)


def _set_dismissed(incident: Incident, count: int) -> None:
    incident.cancelled_dismissed = count
    incident.outstanding = incident.counts.outstanding


def _record(incident: Incident, actor: str, action: str, text: Message) -> None:
    db.session.add(IncidentNote(incident_id=incident.id, author=actor, text=text, at=clock.now()))
    endpoint, detail = incident.endpoint, messages.named(incident.id)
    audit.record(actor, action, endpoint.provider_id, detail=detail, connection_id=endpoint.connection_id)
