"""What a chart marks."""

import json

import sqlalchemy as sa

from dashboard.audit.models import Entry
from dashboard.core.database import changed_rows
from dashboard.core.transactions import transaction


def test_a_rotation_and_a_deactivation_are_marked_without_the_audit_log(sim, ish, mirror, shop, viewer):
    other = ish.add_endpoint("https://other.example.com/hooks")
    ish.emit()
    mirror.sync()
    mirror.rotate(shop)
    sim.advance(60)
    ish.deactivate(shop)
    mirror.sync()
    with transaction():
        changed_rows(sa.delete(Entry))

    def marked(endpoint):
        chart = viewer.get(f"/endpoints/{endpoint.id}").soup.select_one("[data-chart]")
        return [mark["label"] for mark in json.loads(chart["data-chart"])["marks"]]

    assert (marked(shop), marked(other)) == (["Rotation", "Deactivation"], [])
