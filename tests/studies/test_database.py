"""Threads that share a commit: what is acknowledged is on disk, and nothing else is."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from isqa_bench.store.files import Unwritable
from isqa_bench.studies.database import Database


class SlowDisk:
    """A connection whose commits are slow, and of which every third one may fail."""

    def __init__(self, connection, fails):
        self._connection, self._fails, self.commits = connection, fails, 0

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def commit(self):
        self.commits += 1
        time.sleep(0.01)
        if self._fails and self.commits % 3 == 0:
            raise sqlite3.OperationalError("disk I/O error")
        self._connection.commit()


@pytest.mark.parametrize("fault", [None, "disk", "block"])
def test_exactly_the_acknowledged_changes_are_stored(tmp_path, fault):
    database = Database(tmp_path / "ledger.sqlite", writable=True)
    database._connection = disk = SlowDisk(database._connection, fault == "disk")

    def stored():
        with closing(Database(database.path)) as reader:
            return set(reader.column("SELECT party FROM withdrawn"))

    def add(number):
        try:
            with database.transaction() as connection:
                connection.execute("INSERT INTO withdrawn VALUES (?)", [number])
                if fault == "block" and number == 50:
                    raise KeyError(number)
        except (Unwritable, KeyError):
            return None
        assert number in stored()
        return number

    with closing(database), ThreadPoolExecutor(20) as threads:
        acknowledged = set(threads.map(add, range(200))) - {None}
    assert acknowledged == stored() and acknowledged
    assert (len(acknowledged) < 200) == bool(fault) and disk.commits < 200
