"""The two side menus: the main one, and that of Settings. An item shows to those whom its page lets in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dashboard.core.i18n import lazy_gettext
from dashboard.entrypoints.web import access


@dataclass(frozen=True)
class MenuItem:
    view: str
    label: str
    icon: str = ""
    about: str = ""
    """What its page is for, where Settings lists it."""
    also: tuple[str, ...] = ()
    """The blueprints, other than its own, whose pages belong to it."""
    children: tuple["MenuItem", ...] = ()

    def owns(self, blueprint: str) -> bool:
        return blueprint in (self.view.partition(".")[0], *self.also)


@dataclass(frozen=True)
class MenuGroup:
    caption: str
    items: tuple[MenuItem, ...]


MAIN = (
    MenuItem("overview.index", lazy_gettext("Overview"), "overview"),
    MenuItem("alerts.index", lazy_gettext("Alerts"), "alerts"),
    MenuItem(
        "incidents.index",
        lazy_gettext("Incidents"),
        "incidents",
        children=(MenuItem("reports.index", lazy_gettext("Reports")),),
    ),
    MenuItem(
        "dead_letters.index",
        lazy_gettext("Dead letters"),
        "dead-letters",
        children=(MenuItem("jobs.index", lazy_gettext("Jobs")),),
    ),
    MenuItem(
        "deliveries.index",
        lazy_gettext("Deliveries"),
        "deliveries",
        children=(MenuItem("events.index", lazy_gettext("Events")),),
    ),
    MenuItem("payments.index", lazy_gettext("Payments"), "payments"),
    MenuItem(
        "endpoints.index",
        lazy_gettext("Endpoints"),
        "endpoints",
        also=("endpoint_details", "endpoint_moves", "cutovers", "suspensions"),
        children=(
            MenuItem("secrets.index", lazy_gettext("Secrets")),
            MenuItem("doctor.index", lazy_gettext("Signature doctor")),
        ),
    ),
)
FOOT = (
    MenuItem("demo.panel", lazy_gettext("Demo panel"), "demo"),
    MenuItem("manual.index", lazy_gettext("Manual"), "manual"),
)
SETTINGS_HOME = MenuItem("settings.index", lazy_gettext("Settings"), "settings")
SETTINGS = (
    MenuGroup(
        lazy_gettext("Providers"),
        (
            MenuItem(
                "connections.index",
                lazy_gettext("Connections"),
                "connections",
                lazy_gettext("Add a provider’s account, or change its credentials."),
            ),
            MenuItem(
                "sync.index",
                lazy_gettext("Sync"),
                "sync",
                lazy_gettext("See whether Hookwatch’s data is up to date."),
            ),
            MenuItem(
                "captures.index",
                lazy_gettext("Capture"),
                "capture",
                lazy_gettext("See whether Hookwatch gets a copy of each event."),
            ),
        ),
    ),
    MenuGroup(
        lazy_gettext("Alerts"),
        (
            MenuItem(
                "alert_channels.index",
                lazy_gettext("Alert channels"),
                "channels",
                lazy_gettext("Choose where notifications go."),
            ),
            MenuItem(
                "alert_rules.index",
                lazy_gettext("Alert rules"),
                "alerts",
                lazy_gettext("Choose which problems open an alert."),
            ),
        ),
    ),
    MenuGroup(
        lazy_gettext("Access"),
        (
            MenuItem(
                "users.index",
                lazy_gettext("Users"),
                "users",
                lazy_gettext("Add colleagues, and choose their roles."),
            ),
            MenuItem(
                "users.api_tokens",
                lazy_gettext("API tokens"),
                "tokens",
                lazy_gettext("Let a script use the API."),
            ),
            MenuItem(
                "auth.account",
                lazy_gettext("Your account"),
                "account",
                lazy_gettext("Change your language, your theme or how you sign in."),
                also=("second_factor",),
            ),
        ),
    ),
    MenuGroup(
        lazy_gettext("Data"),
        (
            MenuItem(
                "audit.index",
                lazy_gettext("Audit log"),
                "audit",
                lazy_gettext("See who did what, and when."),
            ),
            MenuItem(
                "erasures.index",
                lazy_gettext("Erase payloads"),
                "erase",
                lazy_gettext("Erase the payloads that contain an id that you give."),
            ),
        ),
    ),
)
SETUP_GUIDE = MenuItem("setup.index", lazy_gettext("Setup guide"), "setup")
IN_SETTINGS = (SETTINGS_HOME, SETUP_GUIDE, *(item for group in SETTINGS for item in group.items))


def allowed(items: tuple[MenuItem, ...]) -> tuple[MenuItem, ...]:
    """Those that the reader may open."""
    return tuple(
        replace(item, children=allowed(item.children)) if item.children else item
        for item in items
        if access.may_open(item.view)
    )


def settings_groups() -> list[MenuGroup]:
    return [MenuGroup(group.caption, items) for group in SETTINGS if (items := allowed(group.items))]


def item_of(view: str) -> MenuItem | None:
    """The item that a page belongs to: its own, or else the first of its blueprint."""
    items = list(_with_children((*MAIN, *FOOT, *IN_SETTINGS)))
    of_blueprint = (item for item in items if item.owns(view.partition(".")[0]))
    return next((item for item in items if item.view == view), None) or next(of_blueprint, None)


def _with_children(items: tuple[MenuItem, ...]) -> Iterator[MenuItem]:
    for item in items:
        yield item
        yield from item.children
