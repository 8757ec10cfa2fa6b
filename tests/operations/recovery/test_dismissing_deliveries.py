import pytest

from dashboard.core.errors import UserError
from dashboard.operations.recovery import dismissing_deliveries
from tests.support import recount
from tests.support.mirror import ACTOR

DISMISS = "Dismiss this delivery"


@pytest.fixture(params=["unknown_delivery", "dropped"])
def in_doubt(request, mirror, sim, ish, shop):
    sim.auto = False
    ish.add_delivery(shop, status=2)
    row = ish.add_delivery(shop, status=3 if request.param == "dropped" else 9)
    mirror.sync()
    row.hidden = request.param == "dropped"
    mirror.sync()
    assert request.param in mirror.finding_kinds()
    return row


@pytest.mark.engines("sqlite", "postgresql")
def test_a_dismissed_delivery_no_longer_blocks_the_all_clear(mirror, operator, in_doubt):
    assert operator.get("/").soup.select(f"#findings a[href='/deliveries/{in_doubt.id}']")
    page = operator.get(f"/deliveries/{in_doubt.id}").press(DISMISS, reason="<b>The app has it.")

    assert f"Dismissed by {ACTOR} 0 sec ago: <b>The app has it." in page.text
    assert mirror.situation().all_clear
    mirror.sync()
    assert mirror.situation().all_clear
    assert "1 delivery with no known outcome was dismissed" in operator.get("/").text
    [entry] = mirror.audit("delivery.dismiss")
    assert (entry.target, str(entry.detail)) == (in_doubt.id, "<b>The app has it.")
    recount.assert_counts_equal_a_recount(mirror)


def test_a_dismissal_can_be_undone(mirror, operator, in_doubt):
    before = (mirror.delivery(in_doubt).status, mirror.finding_kinds())
    page = operator.get(f"/deliveries/{in_doubt.id}").press(DISMISS, reason="A mistake.")
    page.press("Undo the dismissal")

    assert (mirror.delivery(in_doubt).status, mirror.finding_kinds()) == before
    assert "nothing to undo" in page.press("Undo the dismissal").refusal
    assert len(mirror.audit("delivery.undo_dismiss")) == 1
    recount.assert_counts_equal_a_recount(mirror)


def test_a_dismissal_lapses_when_the_row_changes(mirror, operator, in_doubt):
    operator.get(f"/deliveries/{in_doubt.id}").press(DISMISS, reason="Checked.")
    in_doubt.hidden, in_doubt.status, in_doubt.attempt_count = False, 8, 5
    mirror.sync()

    assert mirror.finding_kinds() == ["unknown_delivery"]
    recount.assert_counts_equal_a_recount(mirror)


def test_a_form_that_was_drawn_before_the_row_changed_is_refused(mirror, operator, in_doubt):
    page = operator.get(f"/deliveries/{in_doubt.id}")
    in_doubt.hidden, in_doubt.status, in_doubt.attempt_count = False, 8, 5
    mirror.sync()

    assert "has changed" in page.press(DISMISS, reason="Checked.").refusal


def test_it_takes_an_operator_and_a_reason(mirror, viewer, operator, in_doubt):
    url = f"/deliveries/{in_doubt.id}"

    assert DISMISS not in viewer.get(url).buttons
    assert viewer.post(f"{url}/dismiss", reason="Checked.").status == 403
    assert "Give a reason" in operator.get(url).press(DISMISS, reason=" ").refusal
    assert not mirror.situation().all_clear


def test_a_delivery_that_the_provider_still_retries_cannot_be_dismissed(mirror, ish, shop):
    row = ish.add_delivery(shop, status=3)
    mirror.sync()

    with pytest.raises(UserError, match="Not dismissed"):
        dismissing_deliveries.dismiss(mirror.delivery(row), "Impatient.", ACTOR)
