"""What surrounds every page: the side menu and the status bar.

A whole page is given `layout`. A refresh draws one region, and so loads only what that region shows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flask import Flask, before_render_template, current_app, request, url_for
from jinja2 import Template

from dashboard.accounts.models import User
from dashboard.entrypoints.web import access, menus, open_alerts, scope
from dashboard.entrypoints.web.menus import MenuGroup, MenuItem
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.sync import freshness
from dashboard.mirror.sync.freshness import Freshness, SyncState
from dashboard.monitoring.alerts import queries as alerts
from dashboard.monitoring.alerts.rules import Severity
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.situation import Situation
from dashboard.monitoring.health.targets import Place

SYNC_TROUBLE = (SyncState.DOWN, SyncState.INCOMPLETE, SyncState.EMPTY)


@dataclass(frozen=True)
class Menu:
    view: str
    """That of the page which the reader is on."""
    user: User
    connections: list[Connection]
    chosen: Connection | None
    view_after_switch: str
    """Where the choice of another connection leads."""
    troubled: set[str]
    """The views under Settings that need attention, and Settings' own if there is any."""

    @cached_property
    def current(self) -> MenuItem | None:
        return menus.item_of(self.view)

    @property
    def in_settings(self) -> bool:
        return any(self.current is item for item in menus.IN_SETTINGS)

    @property
    def groups(self) -> list[MenuGroup]:
        if self.in_settings:
            return [MenuGroup("", (menus.SETTINGS_HOME, menus.SETUP_GUIDE)), *menus.settings_groups()]
        return [MenuGroup("", menus.allowed(menus.MAIN))]

    @property
    def foot(self) -> tuple[MenuItem, ...]:
        return menus.allowed(menus.FOOT if self.in_settings else (*menus.FOOT, menus.SETTINGS_HOME))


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
    return Menu(view, access.user(), connections, chosen, view if stays else "overview.index", _troubled())


def status_bar(about: Connection | None) -> StatusBar:
    """The status of the connection that a page is about, or else of the chosen one, or else of all."""
    shown = [about] if about else _in_scope()
    opened = open_alerts.in_scope()
    return StatusBar(
        connections=[freshness.freshness_of(each) for each in shown],
        open_alerts=len(opened),
        worst_severity=opened[0].severity if opened else None,
        failing_channels=len(alerts.failing_channels()),
    )


def _in_scope() -> list[Connection]:
    chosen = scope.connection_if_known()
    return [chosen] if chosen else [each for each in scope.all_connections() if not each.archived]


def _troubled() -> set[str]:
    syncs = [freshness.freshness_of(each) for each in _in_scope()]
    has_trouble = {
        "connections.index": any(each.connection.refusal for each in syncs),
        "sync.index": any(each.state in SYNC_TROUBLE or each.unreadable for each in syncs),
        "captures.index": _capture_has_trouble(),
        "alert_channels.index": bool(alerts.failing_channels()),
    }
    views = {view for view, trouble in has_trouble.items() if trouble and access.may_open(view)}
    return views | {menus.SETTINGS_HOME.view} if views else views


def _capture_has_trouble() -> bool:
    """Every page asks, so the checks that read capture's deliveries are left to its alerts and the overview."""
    kinds = (FindingKind.CAPTURE_IN_DOUBT, FindingKind.CAPTURE_REFUSING)
    alerted = any(each.target.place is Place.CAPTURE for each in open_alerts.in_scope())
    return alerted or any(Situation(each).found(*kinds) for each in _in_scope() if not each.archived)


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
