from datetime import timedelta


def test_a_time_in_the_future_is_not_shown_as_a_moment_ago(mirror, viewer, sim, ish, shop):
    ahead = ish.add_delivery(shop, status=2, created_at=sim.clock.now() + timedelta(hours=1))
    mirror.sync()

    [facts] = viewer.get(f"/deliveries/{ahead.id}").texts("main .facts")

    assert "at a future time" in facts
    assert "0 s ago" not in facts
