"""Rotating through the API while HOOKWATCH_SECRET_COMMAND is set."""

import uuid

import pytest

from tests.support.mirror import calls

CHECKS = ["both", "store", "deploy"]


@pytest.fixture
def settings(settings, tmp_path):
    store = f"cd '{tmp_path}' && test ! -e broken && cat > stored"
    check = f"test ! -e '{tmp_path}/sealed'"
    return settings.model_copy(update={"secret_command": store, "secret_check_command": check})


@pytest.fixture
def rotation(api, mirror, shop):
    mirror.sync()
    return f"/rotations/{api.post('/rotations', endpoint=shop.id)['id']}"


def test_nobody_gets_the_secret(api, sim, shop, rotation, tmp_path):
    (tmp_path / "sealed").touch()
    api.refused(f"{rotation}/rotate", 409, checks=CHECKS)
    assert not calls(sim, "rotate")
    (tmp_path / "sealed").unlink()
    rotated = api.post(f"{rotation}/rotate", leaked=True)

    assert (rotated["step"], rotated["storedByCommand"]) == ("deploy", True)
    assert (tmp_path / "stored").read_text() == shop.secret
    assert api("GET", f"{rotation}/secret").status_code == 409
    assert [(each["overdue"], each["rotation"]) for each in api.items("/secrets")] == [(False, rotated["id"])]
    forged = str(uuid.uuid4())
    found = api.post(f"{rotation}/log", log=f"started\nX-Webhook-Delivery-Id: {forged}")
    assert [(each["id"], each["line"]) for each in found["ids"]] == [(forged, 2)]


def test_a_failed_command_is_no_success_and_loses_nothing(api, shop, rotation, tmp_path):
    (tmp_path / "broken").touch()

    assert "is not stored" in api.refused(f"{rotation}/rotate", 409, checks=CHECKS)
    assert "is not stored" in api.refused(f"{rotation}/run-command", 409)
    api.post(f"{rotation}/take")
    assert api.get(f"{rotation}/secret")["secret"] == shop.secret
    (tmp_path / "broken").unlink()
    assert api.post(f"{rotation}/run-command")["holdsSecret"] is False
    assert (tmp_path / "stored").read_text() == shop.secret


def test_a_retry_neither_rotates_nor_runs_the_command_again(api, sim, shop, rotation, tmp_path):
    asked = {"checks": CHECKS, "again": True}
    first = api("POST", f"{rotation}/rotate", asked, key="a")
    (tmp_path / "stored").unlink()
    again = api("POST", f"{rotation}/rotate", asked, key="a")

    assert (first.status_code, again.json, len(calls(sim, "rotate"))) == (200, first.json, 1)
    assert not (tmp_path / "stored").exists()
    assert shop.secret not in again.text


@pytest.mark.parametrize("works", [True, False])
def test_a_move_gives_the_command_its_new_endpoints_secret(api, sim, ish, mirror, shop, tmp_path, works):
    mirror.sync()
    path, url = (
        f"/endpoint-moves/{api.post(f'/endpoints/{shop.id}/move')['id']}",
        "https://new.example.com/in",
    )
    (tmp_path / "sealed").touch()
    assert "check command failed" in api.refused(f"{path}/register", 409, url=url)
    assert not calls(sim, "webhook-endpoints")
    (tmp_path / "sealed").unlink()

    if works:
        api.post(f"{path}/register", url=url)
    else:
        (tmp_path / "broken").touch()
        assert "is not stored" in api.refused(f"{path}/register", 409, url=url)
        (tmp_path / "broken").unlink()
        waiting = api.get(path)
        assert waiting["step"] == "store"
        api.post(f"/rotations/{waiting['rotation']}/run-command")

    move = api.get(path)
    assert (move["step"] != "store", len(calls(sim, "webhook-endpoints"))) == (True, 1)
    assert (tmp_path / "stored").read_text() == ish.endpoint(move["to"]).secret
    assert api("GET", f"/rotations/{move['rotation']}/secret").status_code == 409
