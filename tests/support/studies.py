"""Scripts in people's seats, which talk to `isqa-bench play` as its page does."""

import csv
import json
import re
import time
import zipfile
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

ISQA_TOYS = "--plugin toys.py --sender edges --receiver parity --feedback corner --budget 0.02"
_ids = count()


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class Visitor:
    def __init__(self, link):
        self.link, url = link, urlsplit(link)
        self.port, [self.token] = url.port, parse_qs(url.query).get("token", [""])
        self.received = []

    def request(self, path, body=None, **headers):
        """The status and the text of the response."""
        sent = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request("GET" if body is None else "POST", path, content, sent | headers)
            response = connection.getresponse()
            self.headers, text = response.headers, response.read().decode()
        finally:
            connection.close()
        self.received.append(text)
        return response.status, text

    def ask(self, path, body=None, status=200):
        while (found := self.request(f"/api/{path}", body))[0] == 429:
            time.sleep(0.1)
        assert found[0] == status, found
        return json.loads(found[1])

    def state(self):
        return self.ask("state")

    def move(self, status=200, **move):
        return self.ask("move", {"place": self.state()["place"], **move}, status)

    def act(self, kind, status=200, **move):
        return self.move(status, **{"id": str(next(_ids)), "kind": kind, **move})

    def join(self, task):
        tokens = self.ask("join", {"task": task})["tokens"]
        return [Visitor(f"http://127.0.0.1:{self.port}/?token={each}") for each in tokens]

    def answer_all(self, answer):
        """`answer` gives one from a turn's view."""
        state = self.state()
        while view := state["view"]:
            state = self.move(round=view["round"], answer=answer(view))

    def until(self, reached, *others):
        """Asks for the state as a page does, and for the others, who would otherwise be away."""
        for _ in range(2000):
            for each in others:
                each.state()
            if reached(state := self.state()):
                return state
            time.sleep(0.05)
        raise AssertionError(state)


def participants(folder):
    return [Visitor(row["link"]) for row in read_csv(Path(folder, "links.csv"))]


class Crowd:
    """People who come by the one link of a study with an `id_parameter`."""

    def __init__(self, served, parameter="PID"):
        self.parameter = parameter
        self.link = re.search(r"Post this link: (\S+)", served.first)[1]

    def link_for(self, id):
        return f"{self.link}&{self.parameter}={quote(id)}&STUDY_ID=7"

    def arrive(self, id, reply=None, status=200):
        return Visitor(self.link).ask(f"arrive?{self.parameter}={quote(id)}", reply or {}, status)

    def seat(self, id):
        """Accepts any consent, and returns the script in that id's seat."""
        if "gate" in (found := self.arrive(id)):
            found = self.arrive(id, {"id": found["gate"]["id"]})
        return Visitor(f"{self.link.partition('=')[0]}={found['token']}")


def files_with(text, folder):
    """The files below a folder whose bytes hold a text, or that of a member of an archive."""

    def content(file):
        if not zipfile.is_zipfile(file) or file.suffix == ".sqlite":
            return file.read_bytes()
        with zipfile.ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix() for file in files if text.encode() in content(file)}
