"""Write one self-contained page that steps through the games of runs, side by side."""

import argparse
import logging

from isqa_bench_registry.errors import InputError

from ..games import other_game
from ..store.files import write_atomically
from . import options

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", type=options.path, nargs="+", metavar="RUN", help="the folder of a run")
    add("--out", type=options.path, metavar="FILE", help="default: view.html in the first run")
    add("--limit", type=options.positive, default=1000, metavar="N", help="games (default: 1000)")
    add("--data", type=options.path, metavar="PATH", help="the suite's files, if they have moved")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..api.runs import suite_if_there
    from ..reports.viewer import viewer_page
    from ..store.finished import FinishedRun, shared_ids

    out = args.out or args.runs[0]
    if out.is_dir():
        out /= "view.html"
    elif args.out and out.suffix not in (".html", ".htm"):
        raise InputError(f"--out {out}: give a folder that exists, or a name that ends in .html.")
    runs = [FinishedRun(folder) for folder in args.runs]
    ids = shared_ids(runs)
    if len(ids) > args.limit:
        log.info("Showing the first %d of %d games: --limit shows more.", args.limit, len(ids))
    if other := other_game(runs[0].game, "viewer"):
        page = other.viewer_page(runs, ids[: args.limit])
    else:
        suite = suite_if_there(runs[0], args.data)
        page = viewer_page(runs, ids[: args.limit], suite.image if suite else None)
    write_atomically(out, page.encode())
    print(f"Open {out} in a browser.")
    return 0
