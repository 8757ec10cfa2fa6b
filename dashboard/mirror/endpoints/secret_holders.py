"""What a cutover and a capture share: the calls made to get an endpoint's secret, and the secret itself."""

from datetime import datetime
from typing import ClassVar

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, declared_attr, mapped_column, relationship

from dashboard.core.database import Model
from dashboard.core.encryption import Sealed
from dashboard.ledger.models import UNDER_WAY, Operation, State
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint


class SecretHolder(Model):
    """A row that asks the provider for a secret, by registering an endpoint or rotating its secret."""

    __abstract__ = True
    noun: ClassVar[str]
    """Starts its dedupe keys, which are stored."""

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    endpoint_id: Mapped[int | None] = mapped_column(sa.ForeignKey("endpoints.id"))
    """None while a registration has not given us its endpoint."""
    url: Mapped[str]
    started_by: Mapped[str]
    started_at: Mapped[datetime]

    tries: Mapped[int] = mapped_column(default=0)
    last_try_id: Mapped[int | None] = mapped_column(sa.ForeignKey("operations.id"))
    earlier_call_id: Mapped[int | None] = mapped_column(sa.ForeignKey("operations.id"))
    """The call that stands if the last try provably failed."""
    secret_call_id: Mapped[int | None] = mapped_column(sa.ForeignKey("operations.id"))
    """The call that the secret came from."""
    secret: Mapped[str | None] = mapped_column(Sealed)

    @declared_attr
    def connection(cls) -> Mapped[Connection]:
        return relationship(Connection)

    @declared_attr
    def endpoint(cls) -> Mapped[Endpoint | None]:
        return relationship(Endpoint)

    @declared_attr
    def last_try(cls) -> Mapped[Operation | None]:
        return relationship(Operation, foreign_keys=f"{cls.__tablename__}.c.last_try_id")

    @declared_attr
    def earlier_call(cls) -> Mapped[Operation | None]:
        return relationship(Operation, foreign_keys=f"{cls.__tablename__}.c.earlier_call_id")

    @property
    def failed_try(self) -> Operation | None:
        return self.last_try if self.last_try and self.last_try.state is State.FAILED else None

    @property
    def call(self) -> Operation | None:
        """The latest call that did, or may have, set the secret."""
        return self.earlier_call if self.failed_try else self.last_try

    @property
    def calling(self) -> bool:
        return self.call is not None and self.call.state in UNDER_WAY

    @property
    def answered(self) -> bool:
        """Whether the latest call brought a secret."""
        return self.call is not None and self.secret_call_id == self.call.id

    def dedupe_key(self, number: int) -> str:
        """The ledger's name for that try."""
        return f"{self.noun} {self.id}, try {number}"
