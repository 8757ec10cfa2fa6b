from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from dashboard.core.database import db
from dashboard.ledger.models import State
from dashboard.mirror.deliveries import queries, tallies
from dashboard.mirror.deliveries.chains import state_of
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.deliveries.store import store
from dashboard.providers.values import DeliveryStatus as Status
from dashboard.providers.values import RemoteDelivery

START = datetime(2026, 9, 10, 12, tzinfo=UTC)


def row(id, status, attempts=1, minute=0, parent=None, error=None, event_type="deposit.confirmed"):
    created = START + timedelta(minutes=minute)
    last = created + timedelta(minutes=attempts) if attempts else None
    made = RemoteDelivery(
        id, "e", event_type, Status(status), attempts, 10, created, last, None, error, parent
    )
    return made._replace(digest=hash(made) | 1)


@pytest.fixture
def endpoint(mirror, shop):
    mirror.sync()
    return mirror.endpoint(shop)


@pytest.fixture
def write(endpoint):
    def write(*rows):
        store(endpoint, rows)
        db.session.commit()

    return write


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (("retrying", 2), ("retrying", 3)),
        (("delivering", 3), ("delivered", 3)),
        (("retrying", 9), ("dead_letter", 10)),
        (("cancelled", 2), ("delivered", 3)),
    ],
)
@pytest.mark.parametrize("together", [False, True])
def test_an_older_answer_never_overwrites_a_newer_one(mirror, write, older, newer, together):
    if together:
        write(row("a", *newer), row("a", *older))
    else:
        write(row("a", *newer))
        write(row("a", *older))

    [stored] = mirror.all(Delivery)
    assert (stored.status, stored.attempt_count) == newer


def test_the_timeline_invents_nothing(mirror, write):
    write(row("a", "retrying", 1, error="first"))
    write(row("a", "retrying", 5, error="fifth")._replace(next_attempt_at=START + timedelta(hours=1)))

    steps = queries.timeline_of(mirror.all(Delivery)[0])

    assert [(step.mark, step.first, step.last, step.error) for step in steps] == [
        ("failed", 1, 1, "first"),
        ("not_observed", 2, 4, None),
        ("failed", 5, 5, "fifth"),
        ("next", 6, 6, None),
        ("deadline", 10, 10, None),
    ]
    assert steps[1].at is None
    waits = timedelta(seconds=960 + 1920 + 3840 + 7680)
    assert (steps[4].at, steps[4].until) == (steps[3].at + waits * 0.8, steps[3].at + waits * 1.2)


@pytest.mark.parametrize(
    ("statuses", "calls", "dismissed", "state"),
    [
        (["dead_letter"], [], False, "open"),
        (["dead_letter", "dead_letter"], ["succeeded"], False, "open"),
        (["dead_letter", "cancelled"], [], False, "open"),
        (["dead_letter"], ["pending"], False, "redelivering"),
        (["dead_letter"], ["in_flight"], False, "redelivering"),
        (["dead_letter", "retrying"], [], True, "redelivering"),
        (["dead_letter", "unknown"], [], False, "unconfirmed"),
        (["dead_letter"], ["unknown"], False, "unconfirmed"),
        (["dead_letter"], ["unknown"], True, "dismissed"),
        (["dead_letter", "delivered", "dead_letter"], ["unknown"], True, "recovered"),
    ],
)
def test_a_chains_state(statuses, calls, dismissed, state):
    assert state_of([Status(each) for each in statuses], [State(each) for each in calls], dismissed) == state


def test_a_redelivery_whose_original_is_missing_is_still_owed(mirror, write):
    write(row("b", "dead_letter", 10, parent="a"))

    [chain] = mirror.all(Chain)
    assert (chain.provider_id, chain.state, chain.head.provider_id) == ("a", "open", "b")


def test_redeliveries_that_point_at_each_other_do_not_hang(mirror, write):
    write(row("a", "dead_letter", 10, parent="b"), row("b", "dead_letter", 10, parent="a"))

    assert {chain.state for chain in mirror.all(Chain)} == {"open"}


def story(rng, name):
    """Every version of every delivery of one event, and its chain's final state and size."""
    versions, parent, minute = [], None, rng.randrange(600)
    event_type = rng.choice(["a.b", "a.c", ""])
    for depth in range(5):
        ending = rng.choice(["dead_letter"] * 3 + ["delivered", "retrying"])
        for status, attempts in [
            ("pending", 0),
            ("retrying", 2),
            (ending, 10 if ending == "dead_letter" else 3),
        ]:
            versions.append(
                row(f"{name}-{depth}", status, attempts, minute + depth * 300, parent, event_type=event_type)
            )
        if ending != "dead_letter" or rng.random() < 0.3:
            break
        parent = f"{name}-{depth}"
    state = {"dead_letter": "open", "delivered": "recovered", "retrying": "redelivering"}[ending]
    return versions, (state, depth) if depth or ending == "dead_letter" else None


@pytest.mark.parametrize("seed", range(4))
def test_counts_and_chains_equal_a_recount_whatever_order_the_answers_come_in(mirror, endpoint, write, seed):
    rng = Random(seed)
    stories = {f"{number}-0": story(rng, number) for number in range(30)}
    answers = [version for versions, _ in stories.values() for version in versions]
    rng.shuffle(answers)
    while answers:
        write(*(answers.pop() for _ in range(min(len(answers), rng.randint(1, 25)))))

    chains = {chain.provider_id: (chain.state, chain.redeliveries) for chain in mirror.all(Chain)}
    assert chains == {root: expected for root, (_, expected) in stories.items() if expected}
    stored = mirror.all(Delivery)
    assert tallies.totals([endpoint]) == Counter(
        (endpoint.id, each.event_type, each.status) for each in stored
    )
    for _ in range(20):
        start = START + timedelta(minutes=rng.randrange(1000))
        end = start + timedelta(minutes=rng.choice([1, 30, 60, 61, 500]))
        inside = [each for each in stored if start <= each.created_at < end]
        assert tallies.between([endpoint], start, end) == Counter(
            (endpoint.id, e.event_type, e.status) for e in inside
        )
