"""Channels and the heartbeat, for admins. A URL that has been saved is never shown again."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dashboard import settings
from dashboard.accounts.models import Role
from dashboard.entrypoints.web import forms, htmx
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import absolute
from dashboard.entrypoints.web.replies import go_back, go_to
from dashboard.monitoring.alerts import channels, heartbeat, pagers, queries, services

blueprint = Blueprint("alert_channels", __name__, url_prefix="/alerts/channels")

PAGE = "alerts/channels.html"
FORM = "alerts/channel.html"


@blueprint.get("")
@requires(Role.ADMIN)
def index() -> str:
    return htmx.render(PAGE, **_overview())


@blueprint.route("/new", methods=["GET", "POST"])
@requires(Role.ADMIN)
def new() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template(FORM, details=_details(forms.typed()))
    channel = channels.add(_details(request.form), actor(), site=absolute(""))
    return go_to(url_for(".index"), f"{channel.name} is added. Send it a test.")


@blueprint.route("/<key:id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def edit(id: int) -> ResponseReturnValue:
    channel = queries.channel(id)
    if request.method != "POST":
        limited_to = channel.connection.name if channel.connection else ""
        details = channels.Details(name=channel.name, connection=limited_to, severity=channel.severity)
        return render_template(
            FORM, channel=channel, details=_details(forms.typed()) if forms.typed() else details
        )
    channels.update(channel, _details(request.form), actor(), forms.seen())
    return go_to(url_for(".index"), f"{channel.name} is saved.")


@blueprint.post("/<key:id>/test")
@requires(Role.ADMIN)
def test(id: int) -> ResponseReturnValue:
    channel = queries.channel(id)
    name, pages = channel.name, pagers.is_pager(channel.service)
    channels.send_test(channel, actor())
    check = "Look for it among the resolved incidents." if pages else "Check that it arrived."
    return go_back(f"{name} accepted the test. {check}")


@blueprint.post("/<key:id>/remove")
@requires(Role.ADMIN)
def remove(id: int) -> ResponseReturnValue:
    channel = queries.channel(id)
    name = channel.name
    channels.remove(channel, actor(), forms.seen())
    return go_to(url_for(".index"), f"{name} is removed.")


@blueprint.post("/heartbeat")
@requires(Role.ADMIN)
def set_heartbeat() -> ResponseReturnValue:
    heartbeat.set_url(request.form.get("url", ""), actor(), forms.seen())
    return go_to(url_for(".index"), "The heartbeat is saved.")


@blueprint.post("/heartbeat/remove")
@requires(Role.ADMIN)
def remove_heartbeat() -> ResponseReturnValue:
    heartbeat.remove(actor(), forms.seen())
    return go_to(url_for(".index"), "The heartbeat is removed.")


def _overview() -> dict[str, Any]:
    beat, listed = heartbeat.current(), queries.channels()
    return {
        "channels": listed,
        "objections": {each.id: services.objection(each.readable_url) for each in listed},
        "waiting": queries.waiting(),
        "refused": queries.refused(),
        "public_url": settings.current().public_url,
        "heartbeat": beat,
        "held": beat and heartbeat.why_held(),
    }


def _details(form: Mapping[str, str]) -> channels.Details:
    return channels.Details(
        **{name: form[name] for name in ("url", "name", "connection", "severity") if name in form}
    )
