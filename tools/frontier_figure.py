"""Draw the findings' figure of accuracy, cost and readability across the weight of `sign-net`.

    python tools/frontier_figure.py OWN STRANGER docs/images/frontier.png

Train one pair for each weight, and name it after that weight, as in `a03` for 0.3:

    isqa-bench train team --sender sign-net --receiver mcan --feedback none --name a03 --set \
        sender.a=0.3 train_detector=true 'budgets=[0.002,0.03]' rules.budget=0.01 steps=400

OWN holds each sender's runs with its own receiver, at several budgets and with the judge
`recognition`. STRANGER holds their runs with `mcan-b` at one of those budgets.
"""

import argparse
import re
from itertools import count
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.colors import to_hex
from matplotlib.ticker import NullLocator

import isqa_bench

_PIXELS = 128 * 128


def label(sender: str) -> str:
    """Return "a = 0.3" for the sender a03-sender, and any other sender's name."""
    found = re.fullmatch(r"a(\d)(\d*)-sender", sender)
    return f"a = {float('.'.join(found.groups())):g}" if found else sender


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("own", "stranger", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    own = isqa_bench.load_results(args.own).sort_values("budget")
    stranger = isqa_bench.load_results(args.stranger).set_index("sender")
    senders = sorted(set(own.sender))
    figure = plt.figure(figsize=(11, 5), layout="constrained")
    grid = figure.add_gridspec(2, 1, height_ratios=(1, 2))
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    cost, judged, read = bottom.subplots(1, 3)
    signs = [sender for sender in senders if label(sender) != sender]
    other_colours = (f"C{number}" for number in count(1, 2))  # viridis has the blues and greens
    for sender, tile in zip(senders, top.subplots(1, len(senders)), strict=True):
        rows, name = own[own.sender == sender], label(sender)
        if sender in signs:
            shade = signs.index(sender) / (len(signs) - 0.5)  # its palest yellow is hard to see
            style, colour = "o-", to_hex(plt.get_cmap("viridis")(shade))
        else:
            style, colour = "s--", next(other_colours)
        cost.plot(rows.budget * _PIXELS, rows.accuracy, style, color=colour, label=name)
        judged.plot(rows.recognition, rows.accuracy, style, color=colour)
        read.barh(name, stranger.accuracy[sender], color=colour)
        canvas = isqa_bench.load_run(stranger.run[sender]).episodes[0].canvas()
        tile.imshow(canvas, cmap="gray", vmin=0, vmax=1)
        tile.set(title=name, xticks=[], yticks=[])
    ticks = sorted({int(budget * _PIXELS) for budget in own.budget})
    cost.set(xscale="log", xlabel="pixels", ylabel="accuracy with its own receiver (%)")
    cost.set_xticks(ticks, [*map(str, ticks)])
    cost.xaxis.set_minor_locator(NullLocator())
    judged.set(xlabel="recognition by CLIP (%; chance is 50)")
    read.set(xlabel="accuracy with a stranger (%)", xlim=(0, 100))
    read.invert_yaxis()
    bottom.legend(loc="outside lower center", ncols=len(senders), frameon=False)
    figure.savefig(args.out, dpi=100)


if __name__ == "__main__":
    main()
