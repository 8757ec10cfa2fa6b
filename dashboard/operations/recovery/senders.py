"""The sender for each purpose. A purpose that has none, such as a dismissal, sends nothing."""

from dashboard.operations.recovery.models import Purpose
from dashboard.operations.recovery.redelivery import Redeliverer
from dashboard.operations.recovery.replayer.sender import Replayer
from dashboard.operations.recovery.sender import Sender

SENDERS: dict[Purpose, type[Sender]] = {Purpose.REDELIVER: Redeliverer, Purpose.REPLAY: Replayer}
