"""Logs are lines for a terminal, or JSON on request."""

import json
import logging
import re
import subprocess
import sys

import pytest

from dashboard.entrypoints.logs import JsonFormatter, TextFormatter
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.listeners import TOKEN, Listener
from tests.support.waiting import wait_until


def failure(message):
    try:
        raise ValueError("no good")
    except ValueError:
        return logging.LogRecord("dashboard.sync", logging.ERROR, "", 0, "%s", (message,), sys.exc_info())


def test_a_line_for_a_terminal_cannot_be_forged_or_steered():
    first, second, *_ = TextFormatter().format(failure("bad\n\x1b[2Jgateway")).splitlines()
    assert re.fullmatch(r"[\d-]{10} [\d:]{8}Z ERROR   dashboard.sync: bad \[2Jgateway", first)
    assert second.startswith("Traceback")


def test_json_keeps_a_traceback_on_its_line():
    [line] = JsonFormatter().format(failure("bad\ngateway")).splitlines()
    record = json.loads(line)
    assert (record["level"], record["message"]) == ("error", "bad\ngateway")
    assert record["exception"].endswith("ValueError: no good")


def test_a_real_worker_tells_the_channel_of_its_settings_and_logs_json(installation, ish, mirror, shop):
    ish.add_delivery(shop, status=Status.DELIVERED)
    ish.add_delivery(shop)
    mirror.sync()
    with Listener() as listener:
        worker = installation.start(
            "worker",
            HOOKWATCH_LOG_FORMAT="JSON",
            HOOKWATCH_ALERT_URLS=f"{listener.url} slak://{TOKEN}",
            HOOKWATCH_PUBLIC_URL="https://hookwatch.example.com",
        )
        [notice] = wait_until(lambda: listener.notices)
        assert worker.stop() == 0

    assert notice["title"].startswith("Critical: The first import found 1 alert")
    assert "https://hookwatch.example.com/alerts?connection=" in notice["message"]
    records = [json.loads(line) for line in worker.output.splitlines()]
    assert records[0]["message"].startswith("URL 2 of HOOKWATCH_ALERT_URLS: Apprise cannot read that URL.")
    assert [(each["alert"], each["rule"]) for each in records if "alert" in each] == [(1, "owed")]
    assert TOKEN not in worker.output


LOSE_THE_SERVER = """
import sys
import sqlalchemy as sa
from dashboard.entrypoints import logs
from dashboard.settings import Settings

logs.configure(Settings())
engine = sa.create_engine(sys.argv[1].replace("postgresql:", "postgresql+psycopg:"))
with engine.connect() as killer:
    connection = engine.connect()
    pid = connection.scalar(sa.text("SELECT pg_backend_pid()"))
    rows = connection.execute(sa.text("SELECT 1"), execution_options={"yield_per": 1})
    killer.execute(sa.select(sa.func.pg_terminate_backend(pid, 60_000)))
"""


def log_of(step, postgres, tmp_path):
    command = [sys.executable, "-c", LOSE_THE_SERVER + step, postgres.url("postgres")]
    return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize("step", ["rows.close()", "del rows, connection; import gc; gc.collect()"])
def test_a_database_that_fails_during_a_clean_up_gets_one_line(step, postgres, tmp_path):
    log = log_of(step, postgres, tmp_path)

    assert re.search(r"ERROR   sqlalchemy\.pool\S*: The database failed: \w+", log)
    assert "Traceback" not in log


def test_any_other_error_of_a_clean_up_keeps_its_traceback(postgres, tmp_path):
    log = log_of("type(rows.cursor).close = None; rows.close()", postgres, tmp_path)

    assert "Error closing cursor\nTraceback" in log
