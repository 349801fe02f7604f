"""The public names for adding a task in which people play your game. Start with `SeatTask`."""

from .reports.pages import data_url
from .studies.seat_task import SeatTask
from .studies.task import HasTasks, Message, Refused, Sitting, Task

__all__ = ["HasTasks", "Message", "Refused", "SeatTask", "Sitting", "Task", "data_url"]
