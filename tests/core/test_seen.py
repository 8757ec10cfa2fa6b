import pytest

from dashboard.core.errors import BadInput, Stale
from dashboard.core.seen import UNSEEN, Seen, encode


@pytest.mark.parametrize(
    ("typed", "current", "written"),
    [("a", "a", {}), ("b", "a", {"name": "b"}), ("a", "theirs", {}), ("b", "b", {})],
)
def test_only_what_the_person_changed_is_written(typed, current, written):
    seen = Seen.decode(encode({"name": "a"}))

    assert seen.changes("It", {"name": typed}, {"name": current}) == written


def test_a_field_that_two_people_changed_is_refused():
    with pytest.raises(Stale, match=r"^It has changed"):
        Seen({"name": "a"}).changes("It", {"name": "mine"}, {"name": "theirs"})


def test_a_form_that_says_nothing_of_what_was_seen_is_stale():
    with pytest.raises(Stale):
        Seen.decode("").require("It", closed_at=None)


def test_a_caller_with_no_page_changes_whatever_differs():
    assert UNSEEN.changes("It", {"a": 1, "b": 2}, {"a": 1, "b": 3}) == {"b": 2}


@pytest.mark.parametrize("text", ["null", "7", "{", pytest.param("[" * 100_000, id="deep")])
def test_a_damaged_field_is_refused(text):
    with pytest.raises(BadInput):
        Seen.decode(text)
