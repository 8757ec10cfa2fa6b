"""Two people, or two tabs, on one checklist."""

import pytest

from dashboard.operations.rotation.models import Cutover
from dashboard.simulator import Fault
from tests.support.holding import reply_held
from tests.support.mirror import calls


def answer(visitor, page, changed, **whole_form):
    """As htmx does when one input changes."""
    form = {"csrf_token": page.csrf_token, "changed": changed, **whole_form}
    return visitor.request("POST", f"{page.url}/prepare", data=form, headers={"HX-Request": "true"})


def ticked(page):
    return [box["value"] for box in page.main.select("input[checked]")]


def question(page, label):
    return page.soup.find("button", string=label).find_parent("form").get("data-confirm")


def test_each_answer_changes_only_itself(checklist, operator, colleague):
    theirs = colleague.get(checklist.url)

    answer(operator, checklist, "leaked", reason="leaked")
    answer(colleague, theirs, "store", reason="routine", check="store")
    answer(operator, checklist, "deploy", reason="leaked", check="deploy")
    assert ticked(colleague.refresh(checklist.url)) == ["leaked", "store", "deploy"]

    answer(colleague, theirs, "store", reason="routine")
    assert ticked(operator.refresh(checklist.url)) == ["leaked", "deploy"]
    assert answer(operator, checklist, "nonsense").status == 400


def test_a_page_that_still_says_routine_does_not_rotate_a_leaked_secret_as_routine(
    sim, checklist, rotate, colleague
):
    answer(colleague, colleague.get(checklist.url), "leaked", reason="leaked")

    page = rotate()

    assert "marked this rotation as “Leaked”" in page.refusal
    assert calls(sim, "rotate-secret") == []
    assert "The secret had leaked" in page.press("Rotate now").text


def test_an_answer_that_comes_after_the_call_is_refused_aloud(checklist, rotate, colleague):
    theirs = colleague.get(checklist.url)
    rotate()

    assert "your answer was not saved" in answer(colleague, theirs, "leaked", reason="leaked").text


def test_a_secret_cannot_be_confirmed_as_stored_before_it_is_shown(mirror, shop, checklist, operator):
    cutover = mirror.rotate(shop)

    refreshed = operator.refresh(checklist.url)
    assert "Show the secret" in refreshed.buttons
    assert "I have stored it" not in refreshed.buttons
    forced = operator.post(f"{checklist.url}/stored", seen=f'{{"call":{cutover.secret_call_id}}}')
    assert "had not been shown" in forced.text
    assert shop.secret in refreshed.follow("Show the secret").text


def test_not_now_asks_before_it_closes_a_colleagues_checklist_or_a_leak(checklist, operator, colleague):
    assert question(checklist, "Not now") is None
    assert "operator@example.com began this" in question(colleague.get(checklist.url), "Not now")

    answer(colleague, colleague.get(checklist.url), "leaked", reason="leaked")
    refused = checklist.press("Not now")

    assert "has changed" in refused.refusal
    assert "marked as leaked" in question(refused, "Not now")


def test_an_old_not_now_does_not_close_a_checklist_that_has_gone_in_doubt(
    sim, mirror, checklist, rotate, colleague
):
    old_tab = colleague.get(checklist.url)
    sim.faults.add(Fault.LOST, path="rotate-secret")
    rotate()

    page = old_tab.press("Not now")

    assert "has changed" in page.refusal
    assert "The old secret may no longer work" in page.text
    assert "can show the current secret" not in page.text
    assert mirror.finding_kinds() == ["cutover", "unconfirmed_call"]


def test_an_old_tab_does_not_kill_a_secret_that_has_since_been_stored(sim, rotate, colleague):
    mine = rotate()
    old_tab = colleague.get(mine.url)
    mine.press("I have stored it")

    assert "has changed" in old_tab.press("Rotate again").refusal
    assert len(calls(sim, "rotate-secret")) == 1


def test_an_old_tab_does_not_close_a_later_rotation(mirror, rotate, colleague):
    mine = rotate().press("I have stored it")
    colleague.get(mine.url).press("Rotate again").press("I have stored it")

    page = mine.press("Close without evidence", gone="on")

    assert "has changed" in page.refusal
    assert mirror.all(Cutover)[0].closed_at is None


@pytest.mark.parametrize(("lost", "fate"), [(False, "no longer works"), (True, "may no longer work")])
def test_when_a_colleague_rotates_again_the_first_person_is_told_and_both_are_listed(
    sim, shop, rotate, operator, colleague, lost, fate
):
    url = rotate().press("I have stored it").url
    if lost:
        sim.faults.add(Fault.LOST, path="rotate-secret")
    theirs = colleague.get(url).press("Rotate again")

    [told] = operator.refresh(url).texts("[id^=replaced]")
    assert told.startswith("colleague@example.com rotated the secret again")
    assert f"Your secret {fate}" in told
    assert f"The earlier secret, given to operator@example.com, {fate}" in theirs.text
    for page in (theirs, operator.get(f"/endpoints/{shop.id}")):
        listed = [line.split(",")[0] for line in page.texts("[id^=call-]")]
        assert listed == ["Rotation by operator@example.com", "Rotation by colleague@example.com"]


def test_a_second_press_while_the_call_is_under_way_says_so(app, sim, checklist, rotate, colleague):
    theirs = colleague.get(checklist.url)

    with reply_held(app, sim, "rotate-secret", rotate):
        assert "already in progress" in theirs.press("Rotate now", check=["store", "deploy"]).refusal
    assert len(calls(sim, "rotate-secret")) == 1
