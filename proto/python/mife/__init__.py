"""Sends sensor rows to a mife daemon, reads their vectors and alarms, and applies saved models."""

from ._alarm import Alarm, AlarmTag, Moment
from ._alarm_subscription import AlarmSubscription, subscribe_alarms
from ._batch import Batch, Gap, Position
from ._endpoint import Patience
from ._errors import BadModelFile, ConnectionLost, EpochChanged, Error, ProtocolError, Refused, TlsFailed
from ._gateway import Gateway
from ._model import Model
from ._subscription import Subscription, subscribe
from ._transform import Projection

__all__ = [
    "Alarm", "AlarmSubscription", "AlarmTag", "BadModelFile", "Batch", "ConnectionLost", "EpochChanged", "Error", "Gap",
    "Gateway", "Model", "Moment", "Patience", "Position", "Projection", "ProtocolError", "Refused", "Subscription",
    "TlsFailed", "subscribe", "subscribe_alarms",
]
