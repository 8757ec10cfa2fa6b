"""The checklist, with HOOKWATCH_SECRET_COMMAND set."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dashboard.core.seen import encode
from dashboard.operations.endpoints import registering
from dashboard.operations.rotation import rotating, secrets
from dashboard.operations.rotation.models import Cutover, CutoverStep
from tests.support.mirror import ACTOR, calls
from tests.support.waiting import at_once, wait_until


@pytest.fixture
def settings(settings, tmp_path):
    """Files in the test's folder make the commands fail or wait."""
    store = "test ! -e broken && while test -e slow; do sleep 0.05; done && cat > $WEBHOOK_ENDPOINT_ID"
    commands = {"secret_command": store, "secret_check_command": "test ! -e sealed"}
    return settings.model_copy(update={name: f"cd '{tmp_path}' && {each}" for name, each in commands.items()})


def test_the_command_stores_the_secret_and_nobody_sees_it(rotate, mirror, shop, tmp_path):
    page = rotate()

    assert (tmp_path / shop.id).read_text() == shop.secret
    assert "The secret command stored it" in page.text
    assert shop.secret not in page.html
    assert (mirror.all(Cutover)[0].secret, mirror.audit("secret.view")) == (None, [])


def test_a_failed_check_changes_nothing(rotate, sim, tmp_path):
    (tmp_path / "sealed").touch()

    assert "The check command failed" in rotate().refusal
    assert calls(sim, "rotate-secret") == []


def test_a_failed_command_can_be_run_again_once(rotate, sim, mirror, shop, colleague, tmp_path):
    (tmp_path / "broken").touch()
    page = rotate()
    assert "exit status 1" in page.refusal
    assert shop.secret not in page.html
    (tmp_path / "broken").unlink()

    colleague.get(page.url).press("Run the command again")

    assert (tmp_path / shop.id).read_text() == shop.secret
    assert "does not hold the secret" in page.press("Run the command again").text
    assert [entry.outcome for entry in mirror.audit("secret.run_command")] == ["failed", "succeeded"]
    assert len(calls(sim, "rotate-secret")) == 1


def test_a_secret_is_not_wiped_by_someone_who_has_not_seen_it(rotate, mirror, operator, colleague, tmp_path):
    (tmp_path / "broken").touch()
    url = rotate().url
    colleague.get(url).press("Show the secret")
    [cutover] = mirror.all(Cutover)

    operator.post(f"{url}/stored", seen=encode({"call": cutover.secret_call_id}))

    assert mirror.all(Cutover)[0].holds_secret


def test_nothing_overtakes_a_running_command(app, sim, mirror, rotate, checklist, colleague, tmp_path):
    (tmp_path / "slow").touch()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(at_once, app, rotate)
        try:
            wait_until(lambda: mirror.all(Cutover)[0].command_running)
            page = colleague.get(checklist.url)
            assert "Show the secret" not in page.buttons
            assert "still running" in page.press("Rotate again").text
        finally:
            (tmp_path / "slow").unlink()

    assert len(calls(sim, "rotate-secret")) == 1
    assert mirror.all(Cutover)[0].step is CutoverStep.DEPLOY


def test_a_run_whose_process_died_can_be_repeated(sim, mirror, shop, operator, monkeypatch, tmp_path):
    mirror.sync()
    with monkeypatch.context() as dead:
        dead.setattr(rotating.storing, "store_new_secret", lambda *_: None)
        cutover = mirror.rotate(shop)
    sim.advance(36)

    page = operator.get(f"/rotations/{cutover.id}")

    assert "It was interrupted" in page.refusal
    page.press("Run the command again")
    assert (tmp_path / shop.id).read_text() == shop.secret


def test_a_new_endpoints_secret_goes_to_the_command_too(ish, mirror, tmp_path):
    cutover = registering.register(mirror.connection, "https://new.example.com/hooks", "nonce", ACTOR)

    [made] = ish.endpoints()
    assert (tmp_path / made.id).read_text() == made.secret
    assert secrets.reveal(cutover, ACTOR) is None
