import json

import pytest

from dashboard.simulator import Fault
from tests.support.mirror import calls
from tests.support.visitor import Visitor


@pytest.fixture
def dead(mirror, ish, shop):
    made = [
        ish.add_delivery(shop, kind) for kind in ("deposit.confirmed", "deposit.confirmed", "refund.executed")
    ]
    mirror.sync()
    return made


def rows(result):
    assert not result.failed, result.error
    return [json.loads(line) for line in result.out.splitlines()]


def test_sync_then_list(hookwatch, ish, shop):
    for _ in range(60):
        ish.add_delivery(shop, "deposit.confirmed", status=2)
    dead = ish.add_delivery(shop)
    assert "is out of date" in hookwatch("dead-letters").error

    assert "61 rows read" in hookwatch("sync").out

    assert len(rows(hookwatch("deliveries", "--json"))) == 61
    assert len(rows(hookwatch("deliveries", "--json", "--event-type", "deposit.*", "--limit", "7"))) == 7
    assert [
        row["id"]
        for row in rows(hookwatch("deliveries", "--json", "--status", "DEAD_LETTER", "--endpoint", shop.id))
    ] == [dead.id]
    assert [(row["id"], row["state"]) for row in rows(hookwatch("dead-letters", "--json"))] == [
        (dead.id, "open")
    ]
    assert "There are more" in hookwatch("deliveries").error


@pytest.mark.parametrize("unreadable", [True, False])
def test_sync_fails_in_one_line_if_any_part_did(hookwatch, sim, ish, shop, unreadable):
    delivery = ish.add_delivery(shop)
    if unreadable:
        delivery.overrides = {"createdAt": None}
    else:
        sim.faults.add(Fault.CUT, "/deliveries")

    result = hookwatch("sync")

    assert result.failed
    assert result.error.startswith("hookwatch: Ishtaran, shop.example.com/hooks: ")
    assert "\n" not in result.error


def test_provider_text_cannot_steer_the_terminal(hookwatch, mirror, ish, shop):
    ish.add_delivery(shop, "[bold]x\x1b[2J", last_error="\x1b]0;owned\x07\x9b31m[/red]")
    mirror.sync()

    for arguments in (
        ["deliveries"],
        ["dead-letters"],
        ["deliveries", "--json"],
        ["redeliver", "--all", "--dry-run"],
    ):
        out = hookwatch(*arguments).out
        assert "[bold]x" in out
        assert not set(out) & {"\x1b", "\x07", "\x9b"}


def test_users_and_tokens(app, hookwatch):
    assert not hookwatch(
        "user", "add", "Ops@example.com", "--role", "Admin", "--password-stdin", stdin="a long password\r\n"
    ).failed
    assert Visitor(app).sign_in("ops@example.com", "a long password").url == "/"
    assert "/welcome/" in hookwatch("user", "reset", "ops@example.com").out

    [token] = hookwatch("token", "create", "nightly", "--role", "viewer").out.splitlines()
    headers = {"Authorization": f"Bearer {token}"}
    assert Visitor(app).get("/api/v1/endpoints", headers=headers).status == 200
    hookwatch("token", "revoke", "nightly")
    assert Visitor(app).get("/api/v1/endpoints", headers=headers).status == 401


def test_redeliver_needs_no_server_and_does_not_repeat(hookwatch, mirror, sim, dead):
    assert "- Delivered: 1" in hookwatch("redeliver", dead[0].id.upper(), "--yes").out

    again = hookwatch("redeliver", dead[0].id, "--yes")

    assert again.failed
    assert "It has been delivered" in again.error
    assert len(calls(sim, "/redeliver")) == 1


def test_redeliver_by_filter_or_from_standard_input(hookwatch, mirror, sim, dead):
    assert hookwatch("redeliver", "--event-type", "deposit.*", "--dry-run").out.startswith(
        "2 dead letters on Ishtaran"
    )
    assert "Add --yes" in hookwatch("redeliver", "--event-type", "deposit.*").error
    assert not calls(sim, "/redeliver")

    assert not hookwatch("redeliver", "--event-type", "deposit.*", "--yes", "--per-second", "500").failed
    assert not hookwatch("redeliver", "-", "--yes", stdin=f"{dead[2].id}\r\n").failed
    assert mirror.situation().unresolved == 0


@pytest.mark.parametrize(
    "arguments", [[], [""], ["--event-type", ""], ["--connection", "Ishtaran"], ["x", "--all"]]
)
def test_an_empty_choice_is_never_everything(hookwatch, sim, dead, arguments):
    assert hookwatch("redeliver", "--yes", *arguments).failed
    assert not calls(sim, "/redeliver")


def test_yes_never_overrides_an_unconfirmed_chain(hookwatch, sim, dead):
    sim.faults.add(Fault.DROPPED)
    assert ": Unconfirmed" in hookwatch("redeliver", dead[0].id, "--yes").error
    assert "sent again only if you accept" in hookwatch("redeliver", dead[0].id, "--yes").error
    assert len(calls(sim, "/redeliver")) == 1


def test_a_failed_canary_fails_the_command_and_leaves_the_rest_open(hookwatch, mirror, receiver, dead):
    receiver.fail(503)

    assert "The canary" in hookwatch("redeliver", "--all", "--yes").error
    assert sorted(mirror.chain(each).state for each in dead) == ["open", "open", "redelivering"]
