"""Every code that the events' pages can meet has words."""

from dashboard.entrypoints.web.pages import events, suspensions
from dashboard.mirror.endpoints.models import BlindSpot
from dashboard.mirror.events.reach import ReachReason


def test_every_reason_for_a_reach_has_words():
    assert set(events.reach_reasons("Acme")) == set(ReachReason)


def test_every_blind_spot_has_words_of_its_own():
    words = {suspensions.describe_blind_spot(spot, ["a.b"]) for spot in BlindSpot}

    assert len(words) == len(BlindSpot)
