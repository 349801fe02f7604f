"""What the server refuses. Every request goes to the test's own server, on loopback."""

import stat
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from isqa_bench.studies import guards
from isqa_bench.studies.server import Address, Site, make_app
from studies import Visitor, participants

PAIR = "--task pair --limit 2"


def test_it_listens_on_loopback_and_refuses_other_sites(play):
    with play(PAIR) as served:
        lobby, own = served.lobby, f"127.0.0.1:{served.port}"
        assert lobby.link == f"http://{own}/"
        assert lobby.request("/", Origin=f"http://{own}")[0] == 200
        assert "default-src 'self'" in lobby.headers["Content-Security-Policy"]
        assert lobby.request("/", Host="localhost:9")[0] == 200
        for path, body in [("/", None), ("/static/main.js", None), ("/api/join", {"task": "pair"})]:
            for host in ("other.example", f"127.0.0.1.other.example:{served.port}", ""):
                assert lobby.request(path, body, Host=host)[0] == 403
            for origin in ("http://other.example", "null", "http://127.0.0.1:9"):
                assert lobby.request(path, body, Origin=origin)[0] == 403
        assert [lobby.request(each)[0] for each in ("/docs", "/openapi.json")] == [404, 404]
    assert not [*Path("studies").rglob("study.json")]


def test_beyond_loopback_the_lobby_needs_its_token(play):
    with play(f"{PAIR} --url https://lab.example") as served:
        token = served.lobby.token
        assert served.lobby.link == f"https://lab.example/?token={token}" and len(token) > 20
        for given, status in [("", 403), ("wrong", 403), (token, 200)]:
            visitor = Visitor(f"http://127.0.0.1:{served.port}/?token={given}")
            public = {"Host": "lab.example", "Origin": "https://lab.example"}
            assert visitor.request("/", **public)[0] == status
            assert visitor.request("/api/join", {"task": "pair"}, **public)[0] == status


@pytest.mark.parametrize(
    ("url", "origin", "path"),
    [
        ("https://Lab.example:443", "https://lab.example", ""),
        ("http://lab.example:80/my study/", "http://lab.example", "/my%20study"),
        ("https://bücher.example:8443/static", "https://xn--bcher-kva.example:8443", "/static"),
    ],
)
def test_a_public_address_is_read_as_a_browser_reads_it(url, origin, path):
    address = Address("127.0.0.1", 0, url)
    with address.socket:
        assert address.link("t") == f"{origin}{path}/?token=t"
    client = TestClient(make_app(Site([], "t", address.names, address.url)), base_url=origin)
    assert f'src="{path}/static/main.js"' in client.get(f"{path}/?token=t").text
    for root in (path, ""):  # a proxy may leave the path on, or take it off
        for asked in ("?token=t", "/static/main.js", "/api/state?token=t"):
            assert client.get(root + asked, headers={"Origin": origin}).status_code == 200


@pytest.mark.parametrize("url", ["lab.example", "https://lab.example:x", "https://lab.example?a=b"])
def test_an_address_that_cannot_begin_a_link_is_refused(cli, url):
    outcome = cli(f"play --port 0 --url {url}")
    assert outcome.code == 2 and "--url" in outcome.error


def test_any_other_address_is_not_local(monkeypatch):
    class Bound:
        def getsockname(self):
            return "0.0.0.0", 8000

    monkeypatch.setattr("socket.create_server", lambda *_, **__: Bound())
    assert not Address("0.0.0.0", 8000, None).local


def test_a_study_admits_only_its_links(play, write):
    write("s.yaml", "task: pair\nparticipants: 2\nlimit: 1")
    with play("s.yaml") as served:
        first, _ = participants("studies/s")
        assert first.link in served.first and first.request("/")[0] == 200
        first.ask("join", {"task": "pair"}, 403)
        for token in ("", first.token[:-1], "%C3%A9"):
            stranger = Visitor(f"http://127.0.0.1:{served.port}/")
            assert stranger.request(f"/api/state?token={token}")[0] == 403
        for path, status in [(f"/?token={first.token[:-1]}", 403), ("/tok", 404)]:
            code, page = stranger.request(path)
            assert code == status and "<p>This link is cut off" in page
            assert stranger.headers["Content-Type"].startswith("text/html")
        assert first.state()["partner"] is None
    for name in ("links.csv", "ledger.sqlite") if sys.platform != "win32" else ():
        assert stat.S_IMODE(Path("studies/s", name).stat().st_mode) == 0o600


def test_messages_have_a_size_and_a_shape(play):
    with play(PAIR) as served:
        first, _ = served.lobby.join("pair")
        start = b'{"place": 0, "id": "a", "kind": "start"}'
        assert first.request("/api/move", start.ljust(guards.MAX_BODY_BYTES))[0] == 200
        assert first.request("/api/move", start.ljust(guards.MAX_BODY_BYTES + 1))[0] == 413
        for body in (b"{", b"[]", start.replace(b"}", b', "seconds": NaN}')):
            assert first.request("/api/move", body)[0] == 422
        first.act("guess", 422, text="x" * 101)
        first.act("stroke", 422, points=[[1, 1, 0]] * 1001)
        first.act("start", 422, word="cat")


@pytest.mark.parametrize("path", ["/", "/api/state"])
def test_requests_have_a_rate_for_each_person(play, monkeypatch, path):
    class Stopped:
        now = 0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(guards, "time", clock := Stopped())
    with play(PAIR) as served:
        first, second = served.lobby.join("pair")
        found = [first.request(path)[0] for _ in range(guards.MAX_REQUESTS_PER_SECOND + 1)]
        assert found == [200] * guards.MAX_REQUESTS_PER_SECOND + [429]
        assert second.request(path)[0] == 200
        clock.now += 1
        assert first.request(path)[0] == 200
