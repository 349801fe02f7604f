"""Serve a page on which people take a seat in a game, or take part in a study."""

import argparse
import secrets
import shlex
import sys
from contextlib import ExitStack, redirect_stdout, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench_registry.errors import InputError

from . import options

if TYPE_CHECKING:
    from ..studies.host import Host
    from ..studies.serving import Address


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Options replace a study's. With no study, they choose the lobby's agents."
    add = parser.add_argument
    add("study", type=options.path, nargs="?", metavar="STUDY", help="a study's file")
    add("--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes a free one")
    add(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="where to listen (default: loopback)"
    )
    add("--url", metavar="URL", help="the address that people open, behind a proxy or a tunnel")
    add("--task", metavar="NAME", help="receive, rate, draw, guess or pair (default: all)")
    options.add_data(parser)
    options.add_teams(parser)
    add("--limit", type=options.positive, metavar="N", help="how many items each person gets")
    add("--scripted", action="store_true", default=None, help="label the players as scripts")
    add("--out", type=options.path, metavar="DIR", help="default: studies/NAME or studies/lobby")
    options.add_set(parser, "set a parameter, such as rules.seconds=60")
    options.add_resume(parser, "a study")
    options.add_compute(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError('play needs FastAPI and uvicorn: in a clone, pip install ".[play]"')

    from ..studies.app import Site
    from ..studies.serving import Address, serve

    address = Address(args.host, args.port, args.url)
    with address.socket, ExitStack() as held:
        with redirect_stdout(sys.stderr):
            hosts, folder = _hosts(args, held)
        lobby = None if args.study else "" if address.local else secrets.token_urlsafe(16)
        if lobby is None:
            _give_links(hosts[0], address)
        else:
            print(f"Open {address.link(lobby)}")
        print(f"Answers are kept in {folder}. Ctrl-C stops, and the same command carries on.")
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            serve(Site(hosts, lobby, address.names, address.url), address)
        _sum_up(hosts, args.device)
    print(f"Score with the judges too: isqa-bench results {shlex.quote(str(folder))}")
    return 0


def _hosts(args: argparse.Namespace, held: ExitStack) -> tuple[list["Host"], Path]:
    from ..store.files import locking
    from ..studies.folder import check_for_hosting
    from ..studies.host import Host
    from ..studies.offers import of_file, of_lobby
    from ..studies.study_file import study_keys

    given: dict[str, Any] = {
        key: value
        for key, value in vars(args).items()
        if key in study_keys() and key != "plugin" and value is not None
    }
    given["settings"] = options.read_settings(args.set)
    if args.study:
        design, folder = of_file(args.study, given, args.command_line)
        places = {design: folder}
    else:
        designs, folder = of_lobby(given, args.command_line)
        places = {each: each.folder_in(folder) for each in designs}
    for design, place in places.items():
        check_for_hosting(place, design.task)
    held.enter_context(locking(folder, timeout=0))
    hosts = [Host(*each) for each in places.items()]
    if args.study:
        hosts[0].load()
        while len(hosts[0].people) < design.protocol.participants:
            hosts[0].enrol()
    return hosts, folder


def _give_links(host: "Host", address: "Address") -> None:
    from ..studies.folder import LINKS, write_links

    rows = [
        {"id": each.name, "party": each.party + 1, "link": address.link(each.token)}
        for each in host.people.values()
    ]
    write_links(host.folder, rows)
    print(*(f"{row['id']}  {row['link']}" for row in rows), sep="\n")
    print(f"Give each participant one link. They are also in {host.folder / LINKS}.")


def _sum_up(hosts: list["Host"], device: str | None) -> None:
    from ..runner.spec import Spec
    from ..studies.results import results_text, write_results

    for host in (each for each in hosts if each.study):
        spec = Spec(data=host.design.spec.data, device=device)
        print(f"\n{results_text(write_results(host.folder, spec, judged=False)[0])}")
