"""The assumptions about any provider's rows, and about its list of endpoints."""

from dashboard.core.i18n import ngettext
from dashboard.monitoring.assumptions.results import Assumption, AssumptionStatus, Observation
from dashboard.monitoring.assumptions.survey import SafeNames, Survey

NO_ROWS: Observation = (AssumptionStatus.NOT_SEEN, "The provider listed nothing.")
AFTER_REGISTERING = "Run the check again when there is an endpoint."


def _readable(survey: Survey) -> Observation:
    if survey.unreadable:
        where = f" The fields at fault: {survey.unreadable_fields}." if survey.unreadable_fields else ""
        rows = ngettext("%(num)s row", "%(num)s rows", survey.rows)
        return (AssumptionStatus.FAILED, f"{survey.unreadable:,} of {rows} could not be read.{where}")
    rows = ngettext("%(num)s row", "%(num)s rows", survey.rows)
    return (AssumptionStatus.HELD, f"Hookwatch read {rows}.") if survey.rows else NO_ROWS


def _fields(survey: Survey) -> Observation:
    if survey.unknown_fields:
        return AssumptionStatus.FAILED, f"These fields are new: {survey.unknown_fields}."
    return (AssumptionStatus.HELD, "No row has a new field.") if survey.rows else NO_ROWS


def _states(survey: Survey) -> Observation:
    unknown = {"endpoints": survey.unknown_endpoint_states, "deliveries": survey.unknown_delivery_states}
    if found := [f"New statuses of {kind}: {names}." for kind, names in unknown.items() if names]:
        return AssumptionStatus.FAILED, " ".join(found)
    if not survey.endpoints:
        return AssumptionStatus.NOT_SEEN, "No endpoint could be read."
    return AssumptionStatus.HELD, "No row has a new status."


def _endpoints_stay(survey: Survey) -> Observation:
    known = survey.known_endpoints
    if not known:
        return AssumptionStatus.NOT_SEEN, "Hookwatch has not stored an endpoint yet."
    endpoints = ngettext("%(num)s endpoint", "%(num)s endpoints", len(known))
    of_known = f"of the {endpoints} that Hookwatch has seen"
    if missing := known - {endpoint.id for endpoint in survey.endpoints}:
        return AssumptionStatus.FAILED, f"The list has no readable row for {len(missing):,} {of_known}."
    return AssumptionStatus.HELD, f"The list holds each {of_known}."


def _one_page(survey: Survey) -> Observation:
    if not survey.beside_endpoints:
        return AssumptionStatus.HELD, "It is one array, with nothing beside it."
    names = SafeNames()
    names.add_all(survey.beside_endpoints)
    return AssumptionStatus.FAILED, f"The array comes with other fields, which may be for paging: {names}."


ASSUMPTIONS = [
    Assumption(
        "Every row can be read.",
        _readable,
        if_held="Sync skips nothing.",
        if_failed="Sync skips those rows, so a failure among them is not shown. The Sync page has an example.",
        if_not_seen=AFTER_REGISTERING,
    ),
    Assumption(
        "Rows have only the documented fields.",
        _fields,
        if_held="The provider tells nothing that Hookwatch does not know about.",
        if_failed="Hookwatch ignores them, and keeps working. They may hold something that it should show.",
        if_not_seen=AFTER_REGISTERING,
    ),
    Assumption(
        "Every status is a known one.",
        _states,
        if_held="Hookwatch can name the status of each row.",
        if_failed="Hookwatch shows those rows as unknown, and never as healthy. Ask the provider what they mean.",
        if_not_seen=AFTER_REGISTERING,
    ),
    Assumption(
        "An endpoint never leaves the list.",
        _endpoints_stay,
        if_held="Hookwatch can follow every endpoint that it knows.",
        if_failed="Hookwatch keeps those endpoints, but cannot tell their status. They may have been deleted.",
        if_not_seen="Run the check again after a sync.",
    ),
]

ONE_PAGE = Assumption(
    "The list of endpoints comes in one piece.",
    _one_page,
    if_held="Hookwatch sees every endpoint.",
    if_failed="Hookwatch reads only this array. Compare its endpoints with those that you have registered.",
    if_not_seen=AFTER_REGISTERING,
)
