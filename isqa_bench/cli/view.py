"""Write one self-contained page that steps through the episodes of runs, side by side."""

import argparse
import logging

from isqa_bench_registry.errors import InputError

from ..store.outputs import Outputs
from . import options

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The page can filter ISQA's episodes. `fixed by feedback` keeps those that began wrong "
        "and ended right, with a box requested before the answer changed. `fixed by more ink` "
        "keeps those that did so with no box. The two `spoiled` filters keep those that began "
        "right and ended wrong. An answer counts as right if its accuracy is over 50. The "
        "page's address holds the episode, the round and the filters, so you can link to what "
        "you see."
    )
    add = parser.add_argument
    add(
        "runs",
        type=options.path,
        nargs="+",
        metavar="RUN",
        help="Show this run, folder of runs or study.",
    )
    add(
        "--out",
        type=options.path,
        metavar="FILE",
        help="Write this file. The default is view.html in the first folder given.",
    )
    add(
        "--limit",
        type=options.positive,
        default=1000,
        metavar="N",
        help="Show the first N episodes. The default is 1,000.",
    )
    add(
        "--data",
        type=options.path,
        metavar="PATH",
        help="Read the suite's files from here, if they have moved. Without them, the page "
        "has no images.",
    )
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..reports.selection import Selection
    from ..reports.viewer import viewer_page
    from ..runner.rescoring import optional_dataset_loader
    from ..store.finished import FinishedRun, run_folders
    from ..studies.current import expand_studies

    out = args.out or args.runs[0] / "view.html"
    if out.is_dir():
        out /= "view.html"
    elif out.suffix not in (".html", ".htm"):
        raise InputError(f"--out {out}: give a folder that exists, or a name that ends in .html.")
    outputs = Outputs(out.parent, f"view-{out.name}")
    outputs.check([out.name] if out.exists() else [])
    runs = [FinishedRun(folder) for folder in run_folders(expand_studies(args.runs, args.data))]
    selection = Selection(runs, args.limit)
    for omission in selection.omissions:
        log.info("%s", omission)
    page = viewer_page(selection, optional_dataset_loader(runs[0], args.data))
    outputs.write({out.name: page.encode()})
    print(f"Open {out} in a browser.")
    return 0
