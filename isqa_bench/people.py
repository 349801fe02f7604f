"""The public names for giving a game a seat for people. Start with `SeatTask`."""

from .reports.pages import data_url
from .studies.seat_task import SeatTask
from .studies.task import Message, Refused, Sitting, Task
from .studies.tasks import HasTasks

__all__ = ["HasTasks", "Message", "Refused", "SeatTask", "Sitting", "Task", "data_url"]
