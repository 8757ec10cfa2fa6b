"""The metrics by endpoint, and the Grafana dashboard that draws them."""

import json
import re
import shutil
import subprocess
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from dashboard.core import clock
from dashboard.mirror.endpoints import details
from dashboard.mirror.endpoints.details import EndpointDetails
from dashboard.simulator.ishtaran.deliveries import Status
from tests.entrypoints.api.test_metrics import prometheus, scrape  # noqa: F401

ROOT = Path(__file__).parents[3]
DASHBOARD = json.loads((ROOT / "deploy" / "grafana-dashboard.json").read_text())
QUERIES = {panel["title"]: target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]}
PROMTOOL = shutil.which("promtool") or shutil.which("promtool", path=ROOT / ".tools" / "bin")


def plant_traffic(ish, endpoint):
    """Six first time in 200 ms, two late, one retrying and one dead."""
    at = clock.now() - timedelta(hours=6)
    for _ in range(6):
        delivery = ish.add_delivery(endpoint, status=Status.DELIVERED, created_at=at)
        delivery.last_attempt_at = at + timedelta(milliseconds=200)
    for _ in range(2):
        ish.add_delivery(endpoint, status=Status.DELIVERED, attempt_count=2, created_at=at)
    ish.add_delivery(endpoint, status=Status.RETRYING)
    return ish.add_delivery(endpoint, created_at=at)


def samples(script):
    return [
        each
        for family in text_string_to_metric_families(script.get("/metrics").text)
        for each in family.samples
    ]


def test_each_endpoint_has_its_outcomes_and_delays(ish, mirror, shop, prometheus):  # noqa: F811
    idle = ish.add_endpoint("https://user:hunter2@idle.example.com/hooks?key=hunter2")
    plant_traffic(ish, shop)
    ish.add_delivery(shop, status=Status.DELIVERED, redelivered_from=plant_traffic(ish, shop))
    mirror.sync()
    details.save(mirror.endpoint(shop), EndpointDetails('The "shop" \\', "Payments"), "test")

    values = scrape(prometheus)
    outcomes = {name.split()[2]: n for name, n in values.items() if n and "endpoint_deliveries " in name}
    assert outcomes == {"first_time": 12, "late": 4, "retrying": 2, "unresolved": 1, "recovered": 1}
    assert (values[f"endpoint_unresolved {shop.id}"], values[f"endpoint_unresolved {idle.id}"]) == (1, 0)
    limits = ("0.1", "0.25", "10.0", "30.0", "18000.0", "90000.0", "+Inf")
    within = [values[f"endpoint_delay_seconds_bucket {shop.id} {limit}"] for limit in limits]
    assert within == [0, 12, 12, 16, 16, 17, 17]
    assert values[f'endpoint_info {shop.id} The "shop" \\ Payments'] == 1
    assert "hunter2" not in prometheus.get("/metrics").text


def test_the_dashboard_asks_only_for_what_is_served(mirror, shop, prometheus):  # noqa: F811
    mirror.sync()
    served = {each.name for each in samples(prometheus)}
    asked = set(re.findall(r"hookwatch_\w+", json.dumps(DASHBOARD)))
    assert len(asked) > 5
    assert asked <= served


def test_promtool_gets_each_panels_answer_from_real_scrapes(sim, ish, mirror, shop, prometheus, tmp_path):  # noqa: F811
    """Two instances are scraped, since no panel may count an event twice."""
    assert PROMTOOL, "`make test` fetches promtool"
    sim.auto, series = False, defaultdict(list)
    for _ in range(4):
        plant_traffic(ish, shop)
        mirror.sync()
        for sample in samples(prometheus):
            for instance in "ab":
                labels = ",".join(
                    f'{name}="{value}"' for name, value in (sample.labels | {"instance": instance}).items()
                )
                series[f"{sample.name}{{{labels}}}"].append(f"{sample.value:g}".replace("inf", "Inf"))
    expected = {
        "Sync": 1,
        "All clear": 0,
        "Unresolved dead letters": 4,
        "Retrying": 4,
        "Arrivals in 15 minutes": 24,
        "Failure rate": 0.4,
        "Unresolved by endpoint": 4,
        "Retrying by endpoint": 4,
        "Delay, median": 0.2,
        "Delay, 99th percentile": 29.2,
    }
    checks = [
        {
            "expr": f"round(1000 * sum({re.sub(r'[$](connection|endpoint)', '.*', query)}))",
            "eval_time": "15m",
            "exp_samples": [{"labels": "{}", "value": round(1000 * expected[title])}],
        }
        for title, query in QUERIES.items()
    ]
    given = [{"series": name, "values": " ".join(values)} for name, values in series.items()]
    test = {"interval": "5m", "input_series": given, "promql_expr_test": checks}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [], "tests": [test]}))

    ran = subprocess.run([PROMTOOL, "test", "rules", tmp_path / "test.yml"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
