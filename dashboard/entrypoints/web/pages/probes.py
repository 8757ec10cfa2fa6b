"""Whether the process, and its database, are up. A provider's trouble fails neither."""

import sqlalchemy as sa
from flask import Blueprint, Response

from dashboard.core.database import db
from dashboard.core.leases import LeaseRecord

blueprint = Blueprint("probes", __name__)


@blueprint.get("/healthz")
def healthz() -> Response:
    return Response("ok\n", mimetype="text/plain")


@blueprint.get("/readyz")
def readyz() -> Response:
    db.session.execute(sa.select(LeaseRecord.name).limit(1))
    return healthz()
