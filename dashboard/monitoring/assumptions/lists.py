"""The assumptions about lists of deliveries: their order, completeness, filters and size."""

from dashboard.core.i18n import ngettext
from dashboard.monitoring.assumptions.results import Assumption, AssumptionStatus, Observation
from dashboard.monitoring.assumptions.survey import EndpointSurvey, Survey

FEWEST_ORDERED_ROWS = 3
WORTH_COMPRESSING_BYTES = 50_000

AFTER_TRAFFIC = "Run the check again when there are more deliveries."


def _order(survey: Survey) -> Observation:
    """Either the sequence numbers or the times will do, since each is only a hint."""
    directions = set()
    for each in survey.lists:
        numbers, times = each.summary.numbers, each.summary.times
        if each.summary.rows < FEWEST_ORDERED_ROWS:
            continue
        if direction := numbers.direction or times.direction:
            directions.add(direction)
        elif numbers.rises or times.rises:
            return (
                AssumptionStatus.FAILED,
                f"The list of {each.name} is sorted by neither time nor sequence number.",
            )
    if len(directions) > 1:
        return AssumptionStatus.FAILED, "One list is oldest first, and another is newest first."
    if not directions:
        return AssumptionStatus.NOT_SEEN, f"No list has {FEWEST_ORDERED_ROWS} or more deliveries to compare."
    return AssumptionStatus.HELD, f"Lists are {directions.pop()}."


def _cap(survey: Survey) -> Observation:
    for each in survey.lists:
        if each.unlisted:
            holds = ngettext("%(num)s delivery", "%(num)s deliveries", each.summary.rows)
            lacks = len(each.unlisted)
            return AssumptionStatus.FAILED, (
                f"The list of {each.name} holds {holds}, and lacks at least {lacks:,} that the provider still has."
            )
    if doubt := _why_inconclusive(survey):
        return AssumptionStatus.NOT_SEEN, doubt
    longest = max(survey.lists, key=lambda each: each.summary.rows)
    rows = longest.summary.rows
    if rows % 50 == 0 or (rows >= 64 and rows.bit_count() == 1):
        return (
            AssumptionStatus.NOT_SEEN,
            f"The list of {longest.name} holds exactly {rows:,} deliveries, which may be a cap.",
        )
    return AssumptionStatus.HELD, f"No delivery was found missing. The longest list holds {rows:,}."


def _pruning(survey: Survey) -> Observation:
    for each in survey.lists:
        if each.dropped:
            lost = ngettext("%(num)s delivery", "%(num)s deliveries", len(each.dropped))
            return (
                AssumptionStatus.FAILED,
                f"The provider no longer has at least {lost} of {each.name} that Hookwatch saw.",
            )
        if _starts_late(each) and not each.unlisted:
            return AssumptionStatus.FAILED, (
                f"The list of {each.name} starts at number {each.summary.first_number:,}."
                " The earlier deliveries were dropped, or the list is capped."
            )
    if doubt := _why_inconclusive(survey):
        return AssumptionStatus.NOT_SEEN, doubt
    oldest = min(each.summary.times.bounds[0] for each in survey.lists if each.summary.times.bounds)
    return (
        AssumptionStatus.HELD,
        f"Each list is numbered from its start with no gap. The oldest is from {oldest:%Y-%m-%d}.",
    )


def _starts_late(each: EndpointSurvey) -> bool:
    return each.summary.complete and (each.summary.first_number or 0) > 1


def _why_inconclusive(survey: Survey) -> str | None:
    """Why it proves nothing that no delivery was found missing, or None if it does."""
    if survey.unfinished_lists:
        lists = ngettext("%(num)s list", "%(num)s lists", survey.unfinished_lists)
        return f"{lists} could not be read to the end."
    if not any(each.summary.times.count for each in survey.lists):
        return "No list holds a delivery."
    if not survey.numbered:
        return "The provider does not number its deliveries, so a gap would not show."
    for each in survey.lists:
        if each.summary.rows and not each.summary.is_numbered_from_the_start:
            return f"The sequence numbers of {each.name} do not run from 1 without a gap."
    return None


def _status_filter(survey: Survey) -> Observation:
    trials = [(status, trial) for each in survey.lists for status, trial in each.status_trials.items()]
    for status, trial in trials:
        if trial.fault:
            return AssumptionStatus.FAILED, f"{status} {trial.fault}."
    note = ""
    if survey.dead_letter_filter:
        spelled, unused = survey.dead_letter_filter
        note = f" {spelled}, which Hookwatch never uses, {unused.fault or 'works'}."
    if worked := sorted({status for status, trial in trials if trial.matching}):
        return AssumptionStatus.HELD, f"It listed the right deliveries for {', '.join(worked)}.{note}"
    return AssumptionStatus.NOT_SEEN, f"No unfinished or delivered delivery was listed.{note}"


def _type_filter(survey: Survey) -> Observation:
    for each in survey.lists:
        for trial in each.type_trials:
            if trial.fault:
                return AssumptionStatus.FAILED, f"For {each.name}, the filter {trial.fault}."
    if tried := [
        each for each in survey.lists if sum(bool(trial.matching) for trial in each.type_trials) > 1
    ]:
        endpoints = ngettext("%(num)s endpoint", "%(num)s endpoints", len(tried))
        return (AssumptionStatus.HELD, f"It listed the right deliveries for {endpoints}.")
    return AssumptionStatus.NOT_SEEN, "It could not be tried on a list with two event types."


def _compression(survey: Survey) -> Observation:
    summaries = [each.summary for each in survey.lists]
    megabytes = sum(summary.wire_bytes for summary in summaries) / 1e6
    size = f"{'at least ' if survey.unfinished_lists else ''}{max(megabytes, 0.01):,.2f} MB"
    cost = f"Reading every list once downloads {size}."
    if any(not each.compressed and each.wire_bytes > WORTH_COMPRESSING_BYTES for each in summaries):
        return AssumptionStatus.FAILED, f"A long list came uncompressed. {cost}"
    if any(summary.compressed for summary in summaries):
        return AssumptionStatus.HELD, f"Lists came compressed. {cost}"
    return AssumptionStatus.NOT_SEEN, "No list was long enough to be worth compressing."


ASSUMPTIONS = [
    Assumption(
        "Lists are sorted by age.",
        _order,
        if_held="Hookwatch works with either order.",
        if_failed="Sync needs no order. But if lists are ever capped, any delivery could be left out.",
        if_not_seen="Hookwatch works with any order.",
    ),
    Assumption(
        "Lists are not capped.",
        _cap,
        if_held="No cap hides a delivery so far. A higher cap would show only later, so check again as lists grow.",
        if_failed=(
            "Hookwatch can miss dead letters, and redeliveries that others made."
            " It asks before it redelivers one that the list cannot vouch for."
        ),
        if_not_seen="Run the check again after more traffic and a sync. A long list may need more --seconds.",
    ),
    Assumption(
        "Old deliveries are kept.",
        _pruning,
        if_held="The history is complete so far.",
        if_failed=(
            "Hookwatch keeps what it has seen, but cannot import what is no longer listed."
            " Redeliver dead letters before the provider drops them."
        ),
        if_not_seen="Run the check again some days after the first sync.",
    ),
    Assumption(
        "The status filter works.",
        _status_filter,
        if_held="A quick pass finds a failure within seconds.",
        if_failed="Quick passes fail, miss failures or download too much. A failure may wait for a full pass.",
        if_not_seen=AFTER_TRAFFIC,
    ),
    Assumption(
        "The event type filter works.",
        _type_filter,
        if_held="Before it sends, a job can see what others have already redelivered.",
        if_failed="A job reads this list before it sends. It may stop, run slowly, or miss an earlier redelivery.",
        if_not_seen=AFTER_TRAFFIC,
    ),
    Assumption(
        "Long lists are compressed.",
        _compression,
        if_held="A full pass uses less of the download budget.",
        if_failed=(
            "As the history grows, full passes become rarer to stay in the download budget, so success counts"
            " are older. Failures are found as fast as before."
        ),
        if_not_seen="Short lists cost little either way.",
    ),
]
