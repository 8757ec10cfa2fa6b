"""A provider with rules of its own works everywhere, with no edit outside its files and the registry."""

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from dashboard.core.errors import BadInput
from dashboard.mirror.deliveries.models import Delivery
from dashboard.providers.profile import Capability
from dashboard.providers.registry import PROVIDERS
from dashboard.settings import load
from tests.providers.pigeon.client import Pigeon
from tests.support.mirror import calls
from tests.support.visitor import Script

ROOT = Path(__file__).parents[2]
ID, TWIN = "msg_aBcDeFgH12345678", "msg_abcdefgh12345678"
SHORT = ID[:12]
HOUR = 3600


@pytest.fixture
def connection_settings(connection_settings, pigeon):
    """Beside Ishtaran, whose rules must not be applied to it."""
    return connection_settings | pigeon.settings


@pytest.fixture
def loft(pigeon, receiver):
    return pigeon.add_endpoint("https://loft.example.com/hooks", receiver, id="loft_MainOne")


@pytest.fixture
def dead(mirror, pigeon, loft):
    """Two dead letters whose ids differ only by case."""
    made = [pigeon.add_delivery(loft, id) for id in (ID, TWIN)]
    mirror.sync()
    return made


def listed_ids(page):
    return [button["data-copy"] for button in page.soup.select("[data-row] [data-copy]")]


def test_its_settings_are_checked_like_any_others(pigeon, tmp_path):
    for environment, named in [
        ({"PIGEON_URL": pigeon.url}, "Missing PIGEON_TOKEN"),
        (pigeon.settings | {"PIGEON_URL": "pigeon"}, "PIGEON_URL must be an address"),
        ({"PIGEON_TOKENS": "x"}, "Did you mean PIGEON_TOKEN"),
    ]:
        with pytest.raises(BadInput, match=named):
            load(environment, tmp_path / ".env")


@pytest.mark.engines("sqlite", "postgresql")
def test_ids_that_differ_by_case_are_two_deliveries(mirror, viewer, dead):
    assert {each.provider_id for each in mirror.all(Delivery)} == {ID, TWIN}
    for id in (ID, TWIN):
        assert viewer.get(f"/deliveries/{id}").texts(".facts code") == [id]
    assert viewer.get(f"/deliveries/{ID.upper()}").status == 404


@pytest.mark.engines("sqlite", "postgresql")
@pytest.mark.parametrize("path", ["/deliveries", "/dead-letters"])
def test_a_search_finds_one_and_not_its_twin(viewer, dead, path):
    for text in (ID, SHORT, f'"{ID}"', f"https://example.com/flights/{ID}?x=1", f"failed, id={SHORT}"):
        assert listed_ids(viewer.get(path, query_string={"q": text})) == [ID]
    assert listed_ids(viewer.get(path, query_string={"q": TWIN})) == [TWIN]


def test_the_search_box_goes_to_the_delivery(viewer, dead):
    assert viewer.get("/go", query_string={"q": ID}).texts(".facts code") == [ID]


def test_endpoints_that_differ_by_case_are_two_endpoints(mirror, viewer, pigeon, loft, dead):
    twin = pigeon.add_endpoint("https://twin.example.com/hooks", id=loft.id.lower())
    other = pigeon.add_delivery(twin)
    mirror.sync()

    assert listed_ids(viewer.get(f"/deliveries?endpoint={twin.id}")) == [other.id]
    assert set(listed_ids(viewer.get(f"/deliveries?endpoint={loft.id}"))) == {ID, TWIN}
    for each, host in ((loft, "loft.example.com"), (twin, "twin.example.com")):
        assert host in viewer.get(f"/endpoints/{each.id}").texts("h1")[0]


def test_each_provider_reads_the_same_error_text_its_own_way(mirror, pigeon, loft, ish, shop):
    text = "410 blown off course"
    ours, theirs = pigeon.add_delivery(loft, error=text), ish.add_delivery(shop, last_error=text)
    mirror.sync()

    assert (mirror.chain(ours).cause, mirror.chain(theirs).cause) == ("timeout", "http-410")
    assert mirror.chain(ours).timed_out


@pytest.fixture
def retrying(mirror, sim, pigeon, loft, receiver):
    """It has failed twice, and has two attempts left: in 5 hours, and 3 hours after that."""
    receiver.fail(503)
    [flight] = pigeon.emit()
    sim.advance(20)
    mirror.sync()
    return flight


def test_its_timeline_follows_its_own_schedule(sim, viewer, retrying):
    page = viewer.get(f"/deliveries/{retrying.id}")

    [deadline] = page.soup.select("#timeline .deadline time")
    assert (
        abs(
            datetime.fromisoformat(deadline["datetime"]) - sim.clock.now() - timedelta(hours=8)
        ).total_seconds()
        < 1
    )
    assert "2 of 4" in page.texts(".facts dd")


@pytest.mark.parametrize("path", ["/", "/endpoints/loft_MainOne"])
def test_its_countdown_follows_its_own_schedule(mirror, sim, viewer, retrying, path):
    assert "8 hr" in viewer.get(path).text

    sim.advance(7 * HOUR)  # Longer than Ishtaran retries anything.
    mirror.sync()

    assert re.search(r"\b1 hr\b(?! \d)", viewer.get(path).text)


def test_one_event_that_keeps_failing_shows_as_failing_before_its_last_attempt(mirror, sim, viewer, retrying):
    sim.advance(5 * HOUR)
    mirror.sync()

    assert mirror.delivery(retrying).status == "retrying"
    assert viewer.get("/endpoints/loft_MainOne").texts("h1 .badge") == ["Failing"]


def test_a_rotation_says_how_long_it_retries(mirror, admin, loft):
    mirror.sync()

    assert "8 hr" in admin.get(f"/endpoints/{loft.id}").press("Rotate secret").text


def test_every_list_opens(mirror, admin, dead, retrying):
    for path in ("/", "/endpoints", "/deliveries", "/dead-letters", "/sync", "/connections", "/alerts"):
        assert admin.get(f"{path}?connection=Pigeon").status == 200
    assert "Token" in admin.get("/connections/new?provider=pigeon").texts("label")


@pytest.fixture(params=["click", "paste", "short paste", "api", "command line"])
def redeliver(request, app, operator, hookwatch, dead):
    """Asks for the redelivery of `ID` from a page that is already open. Gives the reason if it is refused."""
    detail, paste = operator.get(f"/deliveries/{ID}"), operator.get("/jobs/paste")

    def by_paste(text):
        preview = paste.press("Preview a redelivery", ids=text)
        return preview.refusal or preview.press("Redeliver 1 dead letter").refusal

    def by_api():
        reply = Script(app, "operator").post("/api/v1/redeliveries", json={"ids": [ID]})
        return None if reply.status_code == 202 else reply.json["detail"]

    def by_command():
        result = hookwatch("redeliver", ID, "--yes")
        return result.error if result.failed else None

    return {
        "click": lambda: detail.press("Redeliver").refusal,
        "paste": lambda: by_paste(f'id\n"{ID}"'),
        "short paste": lambda: by_paste(SHORT),
        "api": by_api,
        "command line": by_command,
    }[request.param]


@pytest.fixture
def take_away_redelivery(monkeypatch):
    profile = replace(Pigeon.profile, capabilities=frozenset({Capability.HISTORY}))
    return lambda: monkeypatch.setattr(Pigeon, "profile", profile)


def test_it_redelivers_the_one_that_was_named(mirror, sim, pigeon, dead, redeliver):
    assert redeliver() is None
    mirror.run_jobs()
    sim.settle()
    mirror.sync()

    assert pigeon.redelivered() == [ID]
    assert [mirror.chain(each).state for each in dead] == ["recovered", "open"]


def test_a_paste_of_both_twins_chooses_both(operator, dead):
    preview = operator.get("/jobs/paste").press("Preview a redelivery", ids=f"{ID} {TWIN} {ID[:-1]}")

    assert "Redeliver 2 dead letters" in preview.buttons
    assert ID[:-1] in preview.texts("#left-out td")


def test_an_unreadable_row_that_names_it_holds_back_its_redelivery(mirror, pigeon, loft, dead):
    unreadable = pigeon.add_delivery(loft)
    unreadable.copy_of, unreadable.tries = ID, "many"

    mirror.click_redeliver(dead[0])
    mirror.run_jobs()

    assert pigeon.redelivered() == [ID]  # Only the one that was already there.


def test_without_the_capability_every_way_is_refused(mirror, sim, redeliver, take_away_redelivery):
    take_away_redelivery()

    assert "Pigeon has no way to redeliver" in redeliver()
    mirror.run_jobs()

    assert not calls(sim, "/redeliver")


def test_without_the_capability_no_page_offers_it(operator, loft, dead, take_away_redelivery):
    paths = (
        "/",
        "/dead-letters",
        "/dead-letters?connection=Pigeon",
        f"/deliveries/{ID}",
        f"/endpoints/{loft.id}",
    )

    def offering(verb):
        return {path for path in paths if any(each.startswith(verb) for each in operator.get(path).buttons)}

    dismissing = offering("Dismiss")
    assert offering("Redeliver") >= set(paths[1:4])

    take_away_redelivery()

    assert offering("Redeliver") == set()
    assert offering("Dismiss") == dismissing != set()


def test_the_command_line_lists_its_ids_as_they_are(hookwatch, dead):
    rows = map(json.loads, hookwatch("dead-letters", "--json").out.splitlines())

    assert {row["id"] for row in rows} == {ID, TWIN}


def test_only_the_providers_and_the_demo_name_a_provider():
    names = re.compile(rf"(?<![a-z])({'|'.join(set(PROVIDERS) - {'pigeon'})})(?![a-z])", re.IGNORECASE)
    allowed = re.compile(r"dashboard/(providers|simulator)/|demo")
    files = [*ROOT.glob("dashboard/**/*.py"), *ROOT.glob("templates/**/*.html")]
    naming = [path.relative_to(ROOT).as_posix() for path in files if names.search(path.read_text())]

    assert [path for path in naming if not allowed.search(path)] == []
