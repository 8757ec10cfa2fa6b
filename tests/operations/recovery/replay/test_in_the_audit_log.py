"""A replay is one row of the audit log."""


def test_it_names_the_target_and_opens_to_each_event(viewer, mirror, ish, shop, outage, add_endpoint, replay):
    dead, new = outage(2), add_endpoint()
    ish.deactivate(shop)
    mirror.sync()
    replay(to=new)
    label = mirror.endpoint(new).label

    page = viewer.get("/audit?action=event.replay")

    assert len(page.texts("tbody tr")) == 1
    calls = page.follow(f"Replayed 2 events to {label}").texts("tbody tr")
    assert [f"{dead[0].event_type} for {label}" in each for each in calls] == [True, True]
