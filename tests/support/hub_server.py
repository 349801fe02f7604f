"""A mock of the Hugging Face hub, on loopback."""

import hashlib
import json
import re
import shutil

from servers import Server


class HubServer(Server):
    """Serves a folder as the model or the data set lab/models, whose `main` is at `commit`.

    `troubles` maps a request's number, from 1, to the status that it gets. None cuts it off.
    """

    def __init__(self, folder):
        self.folder, self.commit, self.earlier = folder, "a" * 40, {}
        self.requests, self.troubles = [], {}

    def move_main(self, commit):
        """What the folder holds stays as the old commit, and later edits are the new one's."""
        kept = self.folder.with_name(f"commit-{self.commit}")
        self.earlier[self.commit], self.commit = shutil.copytree(self.folder, kept), commit

    def respond(self, request):
        self.requests.append(request.command)
        if len(self.requests) in self.troubles:
            return self.troubles[len(self.requests)], {}, b""
        if re.match(
            "/api/datasets/lab/models/revision/(main|refs%2Fconvert%2Fparquet)", request.path
        ):
            return 200, {"Content-Type": "application/json"}, json.dumps(self._listing()).encode()
        named = re.fullmatch(r"(?:/datasets)?/lab/models/resolve/(\w+)/(.+)", request.path)
        commit = named and (self.commit if named[1] == "main" else named[1])
        folder = {**self.earlier, self.commit: self.folder}.get(commit)
        if not folder or not (folder / named[2]).is_file():
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        body = (folder / named[2]).read_bytes()
        return 200, {"ETag": f'"{hashlib.sha1(body).hexdigest()}"', "X-Repo-Commit": commit}, body

    def _listing(self):
        files = sorted(each for each in self.folder.rglob("*") if each.is_file())
        siblings = [
            {"rfilename": each.relative_to(self.folder).as_posix(), "size": each.stat().st_size}
            for each in files
        ]
        return {"id": "lab/models", "sha": self.commit, "siblings": siblings}
