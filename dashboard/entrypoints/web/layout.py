"""What surrounds every page: the side menu and the status bar.

A whole page is given `layout`. A refresh draws one region, and so loads only what that region shows.
"""

from dataclasses import dataclass
from typing import Any

from flask import Flask, before_render_template, current_app, request, url_for
from jinja2 import Template

from dashboard.accounts.models import User
from dashboard.entrypoints.web import access, open_alerts, scope
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync.freshness import Freshness
from dashboard.monitoring.alerts import queries as alerts
from dashboard.monitoring.alerts.rules import Severity


@dataclass(frozen=True)
class Menu:
    view: str
    """That of the page which the reader is on."""
    user: User
    connections: list[Connection]
    chosen: Connection | None
    view_after_switch: str
    """Where the choice of another connection leads."""


@dataclass(frozen=True)
class StatusBar:
    connections: list[Freshness]
    open_alerts: int
    worst_severity: Severity | None
    failing_channels: int


@dataclass(frozen=True)
class Layout:
    menu: Menu
    status_bar: StatusBar
    status_url: str


def init_app(app: Flask) -> None:
    before_render_template.connect(_add_to_page, app)


def menu(view: str) -> Menu:
    connections = scope.all_connections()
    stays = len(connections) > 1 and _needs_no_id(view)
    chosen = scope.connection_if_known()
    return Menu(view, access.user(), connections, chosen, view if stays else "overview.index")


def status_bar(about: Connection | None) -> StatusBar:
    """The status of the connection that a page is about, or else of the chosen one, or else of all."""
    only = about or scope.connection_if_known()
    shown = [only] if only else [each for each in scope.all_connections() if not each.archived]
    opened = open_alerts.in_scope()
    return StatusBar(
        connections=[freshness.freshness_of(each) for each in shown],
        open_alerts=len(opened),
        worst_severity=opened[0].severity if opened else None,
        failing_channels=len(alerts.failing_channels()),
    )


def _add_to_page(_app: Flask, template: Template, context: dict[str, Any]) -> None:
    """A page is a template with a `main` block. Its view passes `connection` if it is about one."""
    if "main" in template.blocks:
        context["layout"] = _layout(context.get("connection")) if access.signed_in() else None


def _layout(about: Connection | None) -> Layout:
    chosen = scope.connection_if_known()
    status_url = url_for(
        "sync.status", connection=chosen.name if chosen else None, about=about.id if about else None
    )
    return Layout(menu(request.endpoint or ""), status_bar(about), status_url)


def _needs_no_id(view: str) -> bool:
    """Whether a link can lead to a view with no id, and so for any connection."""
    rules = current_app.url_map.iter_rules()
    return any(
        rule.endpoint == view and not rule.arguments and "GET" in (rule.methods or ()) for rule in rules
    )
