"""Serve a page on which people take a seat in a game, or take part in a study."""

import argparse
import secrets
import shlex
import sys
from contextlib import ExitStack, redirect_stdout, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError

from . import options

if TYPE_CHECKING:
    from ..studies.host import Host
    from ..studies.server import Address


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Options override the values in a study file. Without a file, the page is a lobby that "
        "offers every task, and the options choose its agents."
    )
    add = parser.add_argument
    add(
        "study",
        type=options.path,
        nargs="?",
        metavar="STUDY",
        help="a study file, such as table2.yaml",
    )
    add(
        "--port",
        type=int,
        default=8000,
        metavar="N",
        help="the port (default: 8000; 0: any free one)",
    )
    add(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="where to listen (default: loopback)"
    )
    add("--url", metavar="URL", help="the address that people open, behind a proxy or a tunnel")
    add("--task", metavar="NAME", help="receive, rate, pick, draw, guess or pair (default: all)")
    options.add_data(parser)
    options.add_teams(parser)
    add("--limit", type=options.positive, metavar="N", help="how many items each person gets")
    add(
        "--scripted",
        action="store_true",
        default=None,
        help="mark the participants as programs, not people",
    )
    add(
        "--out",
        type=options.path,
        metavar="DIR",
        help="where to keep the answers (default: studies/NAME or studies/lobby)",
    )
    options.add_set(parser, "set a parameter, such as rules.seconds=60")
    options.add_resume(parser, "a study")
    options.add_compute(parser)
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError('play needs FastAPI and uvicorn: in a clone, pip install ".[play]"')

    from ..studies.server import Address, Site, serve

    address = Address(args.host, args.port, args.url)
    with address.socket, ExitStack() as locks:
        with redirect_stdout(sys.stderr):
            hosts, folder = _open_hosts(args, locks)
        if args.study:
            lobby_token = None
            _publish_links(hosts[0], address)
        else:
            lobby_token = "" if address.local else secrets.token_urlsafe(16)
            print(f"Open {address.link(lobby_token)}")
        print(f"Answers are kept in {folder}. Ctrl-C stops, and the same command carries on.")
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            serve(Site(hosts, lobby_token, address.names, address.url), address)
        _print_results(hosts, args.device)
    if any(host.study for host in hosts):
        print(f"Score with the judges too: isqa-bench results {shlex.quote(str(folder))}")
    return 0


def _open_hosts(args: argparse.Namespace, locks: ExitStack) -> tuple[list["Host"], Path]:
    """Return the host of the study, or of each task in the lobby, and the folder, now locked."""
    from ..store.files import locking
    from ..studies.design import design_from_file, lobby_designs
    from ..studies.host import Host
    from ..studies.study import check_folder
    from ..studies.study_file import study_keys

    overrides: dict[str, object] = {
        key: value
        for key, value in vars(args).items()
        if key in study_keys() and key != "plugin" and value is not None
    }
    overrides["settings"] = options.read_settings(args.set)
    if args.study:
        design, folder = design_from_file(args.study, overrides, args.command_line)
        study_folders = {design: folder}
    else:
        designs, folder = lobby_designs(overrides, args.command_line)
        study_folders = {design: design.folder_in(folder) for design in designs}
    for design, study_folder in study_folders.items():
        check_folder(study_folder, design.task.tables)
    locks.enter_context(locking(folder, timeout=0))
    hosts = [Host(design, study_folder) for design, study_folder in study_folders.items()]
    if args.study:
        [host] = hosts
        host.load()
        while not host.crowd and len(host.people) < host.design.options.participants:
            host.enrol()
    return hosts, folder


def _publish_links(host: "Host", address: "Address") -> None:
    """Print the crowd's link, or else each participant's, which also go in a private file."""
    from ..reports.escaping import to_csv
    from ..studies.study import LINKS, link_outputs

    if crowd := host.crowd:
        print(f"Post this link: {address.link(crowd.token)}")
        print(f"The platform must add each person's id to it, as &{crowd.parameter}=ID.")
        return
    rows = [
        {"id": person.name, "party": person.party + 1, "link": address.link(person.token)}
        for person in host.people.values()
    ]
    link_outputs(host.folder).write({LINKS: to_csv(rows).encode()}, private=True)
    print(*(f"{row['id']}  {row['link']}" for row in rows), sep="\n")
    print(f"Give each participant one link. They are also in {host.folder / LINKS}.")


def _print_results(hosts: list["Host"], device: str | None) -> None:
    from ..runner.options import Spec
    from ..studies.results import results_text, write_results

    for host in hosts:
        if host.study:
            spec = Spec(data=host.design.setup.spec.data, device=device)
            results, _ = write_results(host.folder, spec, with_judges=False)
            print(f"\n{results_text(results)}")
