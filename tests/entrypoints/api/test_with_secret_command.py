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
