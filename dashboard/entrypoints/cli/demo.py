"""`demo`: the dashboard on the simulator. It reads no setting, and keeps its data in a folder of its own."""

import json
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from dashboard.accounts.actions import add_user
from dashboard.accounts.models import Role
from dashboard.app import create_app
from dashboard.audit.models import HOOKWATCH
from dashboard.core.errors import UserError
from dashboard.core.transactions import transaction
from dashboard.entrypoints import logs, server
from dashboard.entrypoints.cli.demo_week import live_through_the_week
from dashboard.entrypoints.cli.running import port_option
from dashboard.entrypoints.web.simulator_client import control
from dashboard.mirror.connections import queries as connections
from dashboard.settings import Settings

EMAIL = "demo@example.com"


@click.command()
@port_option
@click.option("--no-traffic", is_flag=True, help="Send a new event only when you ask on the demo's panel.")
def demo(port: int, no_traffic: bool) -> None:
    """Try the dashboard on simulated providers."""
    listener = server.listen("127.0.0.1", port)
    address = server.address_of(listener)
    click.echo("Preparing a week of history…")
    command = [sys.executable, "-P", "-m", "dashboard.simulator", "--demo", "--paused"]
    # It ends when its standard input closes, which is when this process does.
    simulator = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    )
    if not (simulator.stdout and (greeting := simulator.stdout.readline())):
        raise UserError("The simulator did not start.")
    world, folder = json.loads(greeting), Path(tempfile.mkdtemp(prefix="hookwatch-demo-"))
    settings = _settings(world, folder, address)
    logs.configure(settings)
    app = create_app(settings, simulator_url=world["url"])
    password = secrets.token_hex(8)
    with app.app_context():
        add_user(EMAIL, Role.ADMIN, password, HOOKWATCH)
        for connection in connections.live():
            with transaction():
                connection.name += " demo"
        live_through_the_week(EMAIL)
        if not no_traffic:
            control("POST", "demo/go-live")
    click.echo(f"The Hookwatch demo is at {address}\n  Email:    {EMAIL}\n  Password: {password}")
    click.echo("Its providers are simulated, and its data is deleted when you stop it with Ctrl-C.")
    server.serve(app, listener, worker=True, on_exit=lambda: shutil.rmtree(folder))


def _settings(world: dict[str, Any], folder: Path, address: str) -> Settings:
    return Settings(
        data_dir=folder,
        public_url=address,
        replay_hosts=" ".join([*world["hosts"], "localhost", "127.0.0.1"]),
        replay_hosts_only=True,
        sync_seconds=2,
        download_gb_per_day=100,
        requests_per_second=100,
        ishtaran_base_url=world["url"],
        ishtaran_organization_id=world["ishtaran"]["organizationId"],
        ishtaran_email=world["ishtaran"]["email"],
        ishtaran_password=world["ishtaran"]["password"],
        ari_base_url=world["url"],
        ari_subscription_key=world["ari"]["subscriptionKey"],
    )
