"""Checks that the mirror can be trusted."""

from dashboard.mirror.sync.freshness import SyncState
from dashboard.monitoring.health.findings import Finding, Findings
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.messages import sync as messages
from dashboard.monitoring.health.readings import Readings
from dashboard.monitoring.health.targets import Place, Target

SYNC_PAGE = Target(Place.SYNC)


def refused(readings: Readings) -> Findings:
    if readings.connection.refusal:
        yield Finding(
            FindingKind.REFUSED,
            readings.connection,
            title=messages.refused(readings.provider),
            detail=readings.connection.refusal,
            advice=messages.refused_advice(),
            target=SYNC_PAGE,
            since=readings.freshness.checked_at,
        )


def down(readings: Readings) -> Findings:
    freshness = readings.freshness
    if freshness.state is SyncState.DOWN and freshness.problem and not readings.connection.refusal:
        yield Finding(
            FindingKind.SYNC_DOWN,
            readings.connection,
            title=messages.sync_down(),
            detail=freshness.problem,
            outlook=messages.pages_may_be_wrong(),
            advice=messages.sync_down_advice(),
            target=SYNC_PAGE,
            since=freshness.checked_at,
        )


def incomplete(readings: Readings) -> Findings:
    if lacking := readings.freshness.missing_by_endpoint:
        size = readings.freshness.missing
        yield Finding(
            FindingKind.INCOMPLETE,
            readings.connection,
            title=messages.incomplete(readings.provider),
            detail=messages.incomplete_detail(size, next(iter(lacking)).label if len(lacking) == 1 else None),
            advice=messages.incomplete_advice(readings.provider),
            target=SYNC_PAGE,
            size=size,
        )


def empty_list(readings: Readings) -> Findings:
    for endpoint in readings.freshness.empty_lists:
        yield Finding(
            FindingKind.EMPTY_LIST,
            endpoint,
            title=messages.empty_list(readings.provider, endpoint.label),
            detail=messages.empty_list_detail(),
            advice=messages.empty_list_advice(),
            target=SYNC_PAGE,
        )


def unreadable(readings: Readings) -> Findings:
    if size := readings.freshness.unreadable:
        yield Finding(
            FindingKind.UNREADABLE,
            readings.connection,
            title=messages.unreadable(size),
            detail=messages.unreadable_detail(size),
            advice=messages.see_sync_page(),
            target=SYNC_PAGE,
            size=size,
        )


def importing(readings: Readings) -> Findings:
    if readings.freshness.state is SyncState.IMPORTING:
        yield Finding(
            FindingKind.IMPORTING,
            readings.connection,
            title=messages.importing(),
            detail=messages.importing_detail(),
            advice=messages.see_sync_page(),
            target=SYNC_PAGE,
        )


def checking(readings: Readings) -> Findings:
    if readings.freshness.state is SyncState.CHECKING:
        yield Finding(
            FindingKind.CHECKING,
            readings.connection,
            title=messages.checking(),
            detail=messages.checking_detail(),
            advice=messages.see_sync_page(),
            target=SYNC_PAGE,
        )
