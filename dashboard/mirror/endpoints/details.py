"""What people say about an endpoint: its name, its owner and its runbook. The provider is told none of it."""

from dataclasses import asdict, dataclass
from typing import Self
from urllib.parse import quote, urlsplit

from dashboard.audit import actions as audit
from dashboard.core.addresses import BadAddress, web_address
from dashboard.core.database import lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import messages, queries
from dashboard.mirror.endpoints.models import LABEL_LENGTH, Endpoint

MAX_OWNER = 100
MAX_RUNBOOK = 500


@dataclass(frozen=True)
class EndpointDetails:
    """Any may be empty."""

    name: str = ""
    owner: str = ""
    runbook_url: str = ""

    @classmethod
    def from_endpoint(cls, endpoint: Endpoint) -> Self:
        return cls(endpoint.name, endpoint.owner, endpoint.runbook_url)


@transaction()
def save(endpoint: Endpoint, typed: EndpointDetails, actor: str, seen: Seen = UNSEEN) -> None:
    """Writes only what this person changed."""
    if endpoint.is_capture:
        raise UserError(_("This endpoint is Hookwatch’s own, so it has no name or owner."))
    checked = EndpointDetails(_name(typed.name), _owner(typed.owner), _runbook_url(typed.runbook_url))
    lock(Connection, endpoint.connection_id)
    changes = seen.changes(
        _("This endpoint"), asdict(checked), asdict(EndpointDetails.from_endpoint(endpoint))
    )
    if name := changes.get("name"):
        _require_free(endpoint, name)
    for attribute, value in changes.items():
        setattr(endpoint, attribute, value)
    if changes:
        detail = messages.details_saved(endpoint.address, endpoint.name, endpoint.owner, endpoint.runbook_url)
        audit.record(
            actor,
            "endpoint.change_details",
            endpoint.provider_id,
            detail=detail,
            connection_id=endpoint.connection_id,
        )


def _name(typed: str) -> str:
    name = " ".join(one_line(typed).split())
    if len(name) > LABEL_LENGTH:
        raise BadInput(_("A name has at most %(longest)s characters.", longest=LABEL_LENGTH))
    if "://" in name:
        raise BadInput(_("A name must not be a URL, because every user can see it."))
    return name


def _owner(typed: str) -> str:
    owner = " ".join(one_line(typed).split())
    if len(owner) > MAX_OWNER:
        raise BadInput(_("An owner has at most %(longest)s characters.", longest=MAX_OWNER))
    return owner


def _runbook_url(typed: str) -> str:
    """It goes into notices as a link, so whatever a chat service would take for markup is escaped."""
    if not typed.strip():
        return ""
    try:
        url = web_address(typed)
    except BadAddress as mistake:
        raise BadInput(_("%(label)s: %(error)s", label=_("Runbook"), error=mistake.sentence)) from None
    if url.username or url.password:
        raise BadInput(
            _("A runbook’s link must not hold a user name or a password, because every user can see it.")
        )
    origin = f"{url.scheme}://{urlsplit(str(url)).netloc}"
    link = origin + quote(str(url).removeprefix(origin), safe="/:?#&=%+,;!$")
    if len(link) > MAX_RUNBOOK:
        raise BadInput(_("A runbook’s link has at most %(longest)s characters.", longest=MAX_RUNBOOK))
    return link


def _require_free(endpoint: Endpoint, name: str) -> None:
    for other in queries.list_endpoints(endpoint.connection):
        if other is not endpoint and name.casefold() in (other.name.casefold(), other.address.casefold()):
            raise UserError(
                _("The endpoint at %(address)s already has that name. Choose another.", address=other.address)
            )
