"""The shell script that trains and runs the paper's system at its published size."""

import shlex
from pathlib import Path

_SCRIPT = """\
# The ISQA paper's system at its published size, in order. It needs GPUs, and takes days.
#
# VQA holds the questions and annotations of VQA v2 for train2014 and val2014
# (https://visualqa.org/download.html), COCO's photos and instances files of those splits
# (https://cocodataset.org/#download), and glove.6B.300d.txt
# (https://nlp.stanford.edu/projects/glove/).
# GENOME holds Visual Genome 1.2 or later: image_data.json, objects.json, attributes.json,
# VG_100K/ and VG_100K_2/ (https://homes.cs.washington.edu/~ranjay/visualgenome/api.html).
set -e
VQA={vqa}
GENOME=visual-genome
train="torchrun --nproc-per-node 2 -m isqa_bench train"

# 1. A detector and a receiver for sketches.
$train paper-rcnn --data "$GENOME" --set held_out="$VQA" --name full-rcnn
models="--plugin models/full-rcnn.json"
$train paper-mcan --data "$VQA" $models --set detector=full-rcnn --name full-mcan
models="$models --plugin models/full-mcan.json"

# 2. The same for colour images, for Tables 3 and 4.
$train paper-rcnn --data "$GENOME" --set held_out="$VQA" sees=rgb --name full-rcnn-rgb
models="$models --plugin models/full-rcnn-rgb.json"
$train paper-mcan --data "$VQA" $models --set detector=full-rcnn-rgb --name full-mcan-rgb
models="$models --plugin models/full-mcan-rgb.json"

# 3. The three senders.
{senders}

# 4. The figures and tables.
isqa-bench reproduce --suite vqa-v2 --data "$VQA" --split val2014 --boxes "$GENOME" $models \\
    --sender full-pragmatic,full-prageo,full-geometric --receiver full-mcan --rgb full-mcan-rgb \\
    --budget 0.01,0.03,0.05,0.1,0.3,0.5 --limit {limit} --set suite.reference=informative \\
    --out {out}"""
_SENDER = """\
$train paper-sender --data "$VQA" $models --set receiver=full-mcan a={a} --name full-{name}
models="$models --plugin models/full-{name}.json\""""
_SHARES = {"pragmatic": 0, "prageo": 0.5, "geometric": 1}
_VAL2014_QUESTIONS = 214_354


def full_size_script(out: Path, data: Path | None, limit: int | None) -> str:
    """Return the commands. `data` is the folder of VQA v2, and `out` that of the figures."""
    return _SCRIPT.format(
        vqa=shlex.quote(str(data or "vqa")),
        senders="\n".join(_SENDER.format(name=name, a=a) for name, a in _SHARES.items()),
        limit=limit or _VAL2014_QUESTIONS,
        out=shlex.quote(str(out)),
    )
