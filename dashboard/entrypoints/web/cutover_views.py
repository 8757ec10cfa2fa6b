"""Loads what a cutover's steps show, on its own checklist or on that of an endpoint's move."""

from flask import request

from dashboard.accounts.models import Role
from dashboard.core.database import preload
from dashboard.core.i18n import listed
from dashboard.entrypoints.web import access, htmx
from dashboard.ledger.models import Operation, State
from dashboard.monitoring.health.situation import endpoint_healths
from dashboard.operations.rotation import evidence, queries, rotating, secret_command, secrets
from dashboard.operations.rotation.models import Cutover


def context(cutover: Cutover) -> dict[str, object]:
    """Only a whole page carries the secret, and that is audited."""
    whole_page = request.method == "GET" and not htmx.is_htmx()
    secret = secrets.reveal(cutover, access.actor()) if whole_page and access.may(Role.OPERATOR) else None
    calls = queries.calls(cutover)
    preload(cutover, Cutover.last_try, Cutover.earlier_call)
    holders = _earlier_holders(calls)
    return {
        "secret": secret,
        "has_command": secret_command.configured() is not None,
        "cutover": cutover,
        "connection": cutover.connection,
        "calls": calls,
        "earlier_holders": holders,
        "earlier_holders_listed": listed(holders),
        **(_for_record(cutover) if cutover.closed_at else _for_checklist(cutover)),
    }


def _earlier_holders(calls: list[Operation]) -> list[str]:
    """Those who were given a secret before a colleague made the latest call."""
    given = dict.fromkeys(call.actor for call in calls[:-1] if call.state is State.SUCCEEDED)
    return [holder for holder in given if holder != calls[-1].actor]


def _for_checklist(cutover: Cutover) -> dict[str, object]:
    return {
        "checks": rotating.checks_for(cutover),
        "answers": rotating.answers(cutover),
        "health": endpoint_healths([cutover.endpoint])[0] if cutover.endpoint else None,
        "proof": evidence.proof(cutover),
        "failures": evidence.failures(cutover),
    }


def _for_record(cutover: Cutover) -> dict[str, object]:
    latest = queries.latest_rotation(cutover.endpoint) if cutover.endpoint else None
    return {
        "later": latest if latest and latest.id > cutover.id else None,
        "doubted": cutover in queries.left_in_doubt(cutover.connection),
    }
