"""Channels and the heartbeat, for admins. A URL that has been saved is never shown again."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import PasswordField, SelectChoice, SelectField, SelectMultipleField, StringField
from wtforms.widgets import CheckboxInput, TextInput

from dashboard import settings
from dashboard.accounts.models import Role
from dashboard.core import i18n
from dashboard.core.i18n import _, lazy_gettext
from dashboard.entrypoints.web import forms, guidance, htmx, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.fields import LanguageField
from dashboard.entrypoints.web.links import absolute
from dashboard.entrypoints.web.replies import go_back, go_to
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.monitoring.alerts import channels, heartbeat, pagers, queries, services
from dashboard.monitoring.alerts.channel_messages import SEVERITIES_SENT
from dashboard.monitoring.alerts.channel_models import Channel, endpoint_key
from dashboard.monitoring.alerts.rules import Severity

blueprint = Blueprint("alert_channels", __name__, url_prefix="/alerts/channels")


class SecretUrlForm(forms.Form):
    """Its URL is a secret, which is never filled in again. It can be read while it is typed."""

    url = PasswordField(
        lazy_gettext("URL"),
        description=lazy_gettext(
            "It is a secret. Hookwatch stores it encrypted, and does not show it again."
        ),
        widget=TextInput(),
    )


class ChannelForm(SecretUrlForm):
    name = StringField(
        lazy_gettext("Name"),
        default="",
        description=lazy_gettext("Optional, such as “Payments on call”. Every user can see it."),
        render_kw={"maxlength": channels.MAX_NAME},
    )
    severity = SelectField(
        lazy_gettext("Severity"),
        choices=[SelectChoice(severity.value, words) for severity, words in SEVERITIES_SENT.items()],
        default=Severity.INFO,
    )
    language = LanguageField(lazy_gettext("Language of its notifications"), default="en")
    # The connection may have been renamed since the page was drawn, and its old name still finds it.
    connection = SelectField(lazy_gettext("Connection"), default="", validate_choice=False)
    endpoint = SelectMultipleField(
        lazy_gettext("Endpoints"), validate_choice=False, option_widget=CheckboxInput()
    )

    def to_details(self) -> channels.ChannelDetails:
        return channels.ChannelDetails(
            self.url.data or "",
            self.name.data or "",
            self.connection.data,
            Severity(self.severity.data),
            tuple(self.endpoint.data or ()),
            self.language.data,
        )


@blueprint.get("")
@requires(Role.ADMIN)
def index() -> str:
    monitor, listed = heartbeat.current(), queries.channels()
    return htmx.render(
        "alerts/channels.html",
        channels=listed,
        unfit={each.id: services.why_unfit(each.readable_url) for each in listed},
        limited_to=channels.endpoints_of(listed),
        uncovered=channels.uncovered_endpoints(listed),
        waiting=queries.waiting(),
        refused=queries.refused(),
        public_url=settings.current().public_url,
        heartbeat=monitor,
        heartbeat_form=forms.for_page(SecretUrlForm),
        held=monitor and heartbeat.why_held(),
    )


@blueprint.route("/new", methods=["GET", "POST"])
@requires(Role.ADMIN)
def new() -> ResponseReturnValue:
    if request.method != "POST":
        return _form_page(None, forms.for_page(ChannelForm, language=i18n.language.get().tag))
    channel = channels.add(forms.read(ChannelForm).to_details(), actor(), site=absolute(""))
    return go_to(
        guidance.guide_or(url_for(".index")), _("%(name)s is added. Send it a test.", name=channel.name)
    )


@blueprint.route("/<key:id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def edit(id: int) -> ResponseReturnValue:
    channel = queries.channel(id)
    if request.method != "POST":
        limited_to = channel.connection.name if channel.connection else ""
        form = forms.for_page(
            ChannelForm,
            name=channel.name,
            severity=channel.severity,
            language=channel.language,
            connection=limited_to,
            endpoint=channel.endpoint_keys,
        )
        return _form_page(channel, form)
    channels.update(
        channel, forms.read(ChannelForm, language=channel.language).to_details(), actor(), forms.seen()
    )
    return go_to(guidance.guide_or(url_for(".index")), _("%(name)s is saved.", name=channel.name))


@blueprint.post("/<key:id>/test")
@requires(Role.ADMIN)
def test(id: int) -> ResponseReturnValue:
    channel = queries.channel(id)
    name, pages = channel.name, pagers.is_pager(channel.service)
    channels.send_test(channel, actor())
    if pages:
        return go_back(_("%(name)s accepted the test. Look for it among the resolved incidents.", name=name))
    return go_back(_("%(name)s accepted the test. Check that it arrived.", name=name))


@blueprint.post("/<key:id>/remove")
@requires(Role.ADMIN)
def remove(id: int) -> ResponseReturnValue:
    channel = queries.channel(id)
    name = channel.name
    channels.remove(channel, actor(), forms.seen())
    return go_to(url_for(".index"), _("%(name)s is removed.", name=name))


@blueprint.post("/heartbeat")
@requires(Role.ADMIN)
def set_heartbeat() -> ResponseReturnValue:
    heartbeat.set_url(forms.read(SecretUrlForm).url.data or "", actor(), forms.seen())
    return go_to(url_for(".index"), _("The heartbeat is saved."))


@blueprint.post("/heartbeat/remove")
@requires(Role.ADMIN)
def remove_heartbeat() -> ResponseReturnValue:
    heartbeat.remove(actor(), forms.seen())
    return go_to(url_for(".index"), _("The heartbeat is removed."))


def _form_page(channel: Channel | None, form: ChannelForm) -> str:
    names = [
        each.name
        for each in scope.all_connections()
        if not each.archived or each.name == form.connection.data
    ]
    form.connection.choices = [SelectChoice("", _("Every connection")), *map(SelectChoice, names)]
    form.endpoint.choices = [
        SelectChoice(
            endpoint_key(each),
            _("%(endpoint)s (%(connection)s)", endpoint=each.label, connection=each.connection.name),
        )
        for each in endpoints.list_app_endpoints(None)
        if not each.connection.archived or endpoint_key(each) in (form.endpoint.data or ())
    ]
    fixed = channel and channels.language_is_fixed(channel)
    return render_template("alerts/channel.html", channel=channel, form=form, language_is_fixed=fixed)
