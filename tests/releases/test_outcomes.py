"""An upgrade counts the outcomes of the history that is already stored."""

import pytest

from dashboard.mirror.deliveries.outcome_tallies import OutcomeTally
from tests.releases.test_upgrades import known, released  # noqa: F401
from tests.support.mirror import Mirror
from tests.support.recount import assert_counts_equal_a_recount

pytestmark = pytest.mark.engines("sqlite", "postgresql")


def test_the_counts_of_an_old_history_equal_a_recount(released, start_app):  # noqa: F811
    with (app := start_app(released)).app_context():
        mirror = Mirror(app)
        assert_counts_equal_a_recount(mirror)
        assert {each.outcome for each in mirror.all(OutcomeTally)} >= {
            "first_time",
            "recovered",
            "unresolved",
        }
