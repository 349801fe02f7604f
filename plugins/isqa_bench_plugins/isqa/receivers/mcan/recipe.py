"""Training MCAN on a frozen detector's regions: the shared base, and the recipe on scenes."""

import logging
import os
import random
from collections.abc import Mapping, Sequence

import torch
from mmengine import ConfigDict
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou

from isqa_bench import DETECTORS, RECEIVERS, InputError, Regions
from isqa_bench.kit import Recipe, Trained, answer_loss, read_weights, vqa_accuracy
from isqa_bench_plugins.common.tensors import fingerprint, padded
from isqa_bench_plugins.isqa.datasets.generators import generator_of
from isqa_bench_plugins.isqa.datasets.scenes.batches import dev_views, pictures, training_views
from isqa_bench_plugins.isqa.datasets.scenes.questions import Question
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE, Scene
from isqa_bench_plugins.isqa.declaration_helpers import ISQA_AUTHORS, ISQA_PAPER
from isqa_bench_plugins.isqa.recipes.messages import TrainingMessages
from isqa_bench_plugins.isqa.recipes.photos import TrainingQuestion

from .network import Mcan
from .receiver import build_detector, index_regions

log = logging.getLogger(__name__)

CanvasRegions = Mapping[str, Tensor]  # the fields of `Regions`, for one canvas

_ARCHITECTURE_KEYS = ("form", "width", "heads", "layers", "feed", "dropout")
_DEV_BATCH = 64
_DETECTOR_BATCH = 16
_DEV_QUESTIONS_PER_SCENE = 8
_RESAMPLING_TRIES = 20
_HINT_MIN_IOU = 0.4


class McanRecipe(Recipe):
    """What MCAN's recipes share. MCAN trains on RGB images if its detector did.

    A subclass sets `side`, the size of its canvases, and calls `build`.
    """

    network: Mcan
    side: int

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        params = {key: _absolute(value) for key, value in config.detector_params.to_dict().items()}
        self.detector = build_detector(config.detector, params)
        component = DETECTORS.component(config.detector)
        self.rgb = "rgb" in component.provides
        self.messages = TrainingMessages(config, self.rgb)
        self.params: dict[str, object] = {"detector": config.detector}
        if params:
            self.params["detector_params"] = params
        if not component.weights:
            self.params["detector_sha256"] = fingerprint(self.detector)
        if isinstance(self.detector, nn.Module):
            self.detector.to(self.device)

    def build(
        self, words: list[str], answers: Sequence[str], features: int, **options: object
    ) -> None:
        """Create `network`. `options` are further arguments of `Mcan`."""
        self.answers = list(answers)
        architecture = {key: self.config[key] for key in _ARCHITECTURE_KEYS}
        architecture.update(options, features=features)
        self.params.update(architecture, words=words, answers=self.answers)
        self.network = Mcan(words, len(answers), **architecture)

    @torch.no_grad()
    def detect(self, canvas: Tensor) -> list[CanvasRegions]:
        """Return the detector's regions for each canvas."""
        return unstack_regions(self.detector.detect(canvas.to(self.device)))

    def batch_losses(
        self,
        questions: Sequence[TrainingQuestion],
        regions: Regions,
        hints: Sequence[Sequence[Sequence[float]]] | None = None,
    ) -> dict[str, Tensor]:
        """Return the answer loss, and the hint loss given the boxes each question depends on."""
        texts = [question.text for question in questions]
        with self.autocast():
            logits, attention = self.network(texts, regions, (self.side, self.side))
        answers = [question.answers for question in questions]
        losses = {"answer": answer_loss(logits, self.answers, answers)}
        if hints is not None:
            losses["hint"] = self.config.hint_weight * _hint_loss(attention, regions, hints)
        return losses

    def accuracy(self, examples: Sequence[tuple[CanvasRegions, TrainingQuestion]]) -> float:
        """Return the network's VQA accuracy, in percent."""
        scores: list[float] = []
        for start in range(0, len(examples), _DEV_BATCH):
            rows, questions = zip(*examples[start : start + _DEV_BATCH], strict=True)
            texts = [question.text for question in questions]
            logits, _ = self.network(
                texts, stack_regions(rows, self.device), (self.side, self.side)
            )
            for best, question in zip(logits.argmax(1).tolist(), questions, strict=True):
                scores.append(vqa_accuracy(self.answers[best], question.answers))
        return 100 * sum(scores) / len(scores)

    def declare(self, trained_on: str, limits: str, requires: tuple[str, ...] = ()) -> Trained:
        """Return the trained receiver's declaration."""
        provides = ("regions", "rescore", "attention", "losses")
        inputs = "a colour image" if self.rgb else "a sketch"
        if self.messages:
            inputs = f"the messages of {', '.join(self.messages.names)}"
            trained_on += f", as {self.messages.description}"
        return Trained(
            kind="receiver",
            target=f"{__package__}.receiver:McanReceiver",
            summary=f"Finds the objects in {inputs} with a detector, and answers by attending to "
            "them and to the question (MCAN).",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            trained_on=f"{trained_on}, through {self.config.detector}",
            params=self.params,
            uses={"detector": "detector"},
            provides=(*provides, "rgb", "reads-colour") if self.rgb else provides,
            requires=requires,
            limits=limits,
        )


class SceneMcanRecipe(McanRecipe):
    """Detects the regions of many sketches once, and asks new questions about them each step."""

    side = SIZE

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        rng = random.Random(config.seed)
        self.generator = generator = generator_of(config.suite)
        self.scenes = generator.train_scenes(rng, config.sketches)
        log.info("Finding the regions of %d scenes.", config.sketches)
        detected = []
        for start in range(0, config.sketches, _DETECTOR_BATCH):
            scenes = self.scenes[start : start + _DETECTOR_BATCH]
            canvas = training_views(generator, scenes, rng, config, self.rgb, self.messages)
            detected += self.detect(canvas)
        self.regions = stack_regions(detected, self.device)
        features = self.regions.features.shape[-1]
        self.build(generator.vocabulary(rng), generator.answers, features, reach=config.reach)
        if config.start:
            self._start_from(config.start)

    def _start_from(self, name: str) -> None:
        """Load a trained receiver's weights, which must have the same words and architecture."""
        component = RECEIVERS.component(name)
        if not component.weights or component.params.get("words") != self.params["words"]:
            raise InputError(f"start={name}: it is not an MCAN with this suite's words.")
        try:
            self.network.load_state_dict(read_weights(component.weights.path))
        except RuntimeError as error:
            raise InputError(f"start={name}: its architecture is not this config's.") from error

    def _ask(self, scene: Scene, rng: random.Random) -> Question:
        """Draw a question. Half of the time, redraw until it is of a kind in `practise`."""
        kinds, question = self.config.practise, self.generator.ask(scene, rng)
        if kinds and rng.random() < 0.5:
            for _ in range(_RESAMPLING_TRIES):
                if question.kind in kinds:
                    break
                question = self.generator.ask(scene, rng)
        return question

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        rows = rng.choices(range(len(self.scenes)), k=self.config.batch_size)
        questions = [self._ask(self.scenes[row], rng) for row in rows]
        hints = None
        if progress < self.config.hint_until:
            hints = [[thing.box for thing in question.hinted] for question in questions]
        return self.batch_losses(questions, index_regions(self.regions, torch.tensor(rows)), hints)

    def evaluate(self) -> dict[str, float]:
        rng, generator = random.Random(0), self.generator
        scenes = generator.dev_scenes(self.config.dev_scenes)
        questions = [
            (row, generator.ask(scene, rng))
            for row, scene in enumerate(scenes)
            for _ in range(_DEV_QUESTIONS_PER_SCENE)
        ]
        figures = {}
        for name, inputs in dev_views(pictures(generator, scenes), self.rgb, self.messages):
            detected = [row for part in inputs.split(_DETECTOR_BATCH) for row in self.detect(part)]
            examples = [(detected[row], question) for row, question in questions]
            figures[f"Dev accuracy in %, {name}"] = self.accuracy(examples)
        # The breakdown is on the last of those inputs, which has the most ink.
        for kind in sorted({question.kind for _, question in questions}):
            subset = [(row, question) for row, question in examples if question.kind == kind]
            figures[f"The last, on the {len(subset)} questions `{kind}`"] = self.accuracy(subset)
        return figures

    def describe(self) -> Trained:
        limits = f"It knows only the words and answers of `{self.generator.name}`."
        if not (self.rgb or self.messages):
            limits += " It learned from thinned line drawings, and from no trained sender."
        trained_on = self.generator.trained_on
        if self.config.start:
            trained_on += f", from the weights of {self.config.start}"
        return self.declare(trained_on, limits, (self.generator.capability,))


def unstack_regions(regions: Regions) -> list[CanvasRegions]:
    """Split a batch of regions by canvas."""
    fields = vars(regions).items()
    return [{name: values[row] for name, values in fields} for row in range(len(regions.valid))]


def stack_regions(rows: Sequence[CanvasRegions], device: torch.device) -> Regions:
    """Pad and stack the regions of several canvases, with their features in float32."""
    longest = max(len(row["valid"]) for row in rows)
    fields = {name: padded([row[name] for row in rows], longest).to(device) for name in rows[0]}
    return Regions(**{**fields, "features": fields["features"].float()})


def _hint_loss(
    attention: Tensor, regions: Regions, boxes: Sequence[Sequence[Sequence[float]]]
) -> Tensor:
    """Supervise the attention's logits with the region that best overlaps each true box."""
    target = torch.zeros_like(regions.confidence)
    if flat := [(row, box) for row, row_boxes in enumerate(boxes) for box in row_boxes]:
        rows = torch.tensor([row for row, _ in flat], device=target.device)
        true_boxes = target.new_tensor([box for _, box in flat])
        overlap, best = box_iou(true_boxes[:, None], regions.xyxy[rows])[:, 0].max(1)
        matched = overlap > _HINT_MIN_IOU
        target[rows[matched], best[matched]] = 1
    loss = functional.binary_cross_entropy_with_logits(
        attention, target, weight=regions.valid, reduction="sum"
    )
    return loss / len(boxes)


def _absolute(value: object) -> object:
    """Make a value that names a file absolute, so that the preset works from any folder."""
    path = os.path.expanduser(value) if isinstance(value, str) else ""
    return os.path.abspath(path) if os.path.isfile(path) else value
