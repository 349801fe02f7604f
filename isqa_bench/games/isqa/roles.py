"""ISQA's roles: what each agent sees, returns and must do. A plugin need not inherit from these.

Each role has one method, which takes a view of a batch of B episodes and returns a move. For ink, 0
is none and 1 is black. For images and canvases, 1 is white. Draw random numbers from `view.seed`.
Keep no episode's data on `self`: return it as the move's `state`, which the next view gives back.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from PIL.Image import Image
from torch import Tensor

from isqa_bench.channel.messages import Request
from isqa_bench.channel.transmission import SenderMove
from isqa_bench.channel.views import SenderView, View
from isqa_bench.interfaces.suite import Suite

from .dataset import Box, Sample


@dataclass(frozen=True, kw_only=True)
class Regions:
    """The regions that a receiver reads: xyxy[B,R,4], features[B,R,D], valid and confidence[B,R].

    Corners are half-open, and in pixels.
    """

    xyxy: Tensor
    features: Tensor
    valid: Tensor
    confidence: Tensor


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A receiver's move: an answer for each episode, and whatever a feedback may use.

    Attributes:
        answers: The answers. A blank one counts as unanswered, and scores 0.
        raw_answers: The answers before the receiver cleaned them.
        logits: The scores [B,A] of its candidate answers.
        regions, attention: The regions that it read, and its attention [B,R] over them.
        state: A tensor or a list with one entry per episode, or a dictionary, tuple or dataclass
            of those. It comes back in the receiver's next view.
    """

    answers: Sequence[str]
    raw_answers: Sequence[str] | None = None
    logits: Tensor | None = None
    regions: Regions | None = None
    attention: Tensor | None = None
    state: Any = None


@dataclass(frozen=True, kw_only=True)
class ReceiverView(View):
    """What a receiver sees: canvas[B,1,H,W], and a question for each episode.

    If it provides "reads-colour", the canvas is [B,3,H,W] once an image has been sent. If it
    provides "reads-text", `text` holds each episode's latest text, or "".
    """

    canvas: Tensor
    question: Sequence[str]
    text: Sequence[str] = ()


class Rereader(Protocol):
    """The type of `FeedbackView.reread`."""

    def __call__(self, canvas: Tensor, question: Sequence[str] | None = None) -> Reading: ...


@dataclass(frozen=True, kw_only=True)
class FeedbackView(View):
    """What a feedback sees: the receiver's canvas, text, question and reading.

    Attributes:
        max_boxes: How many boxes the budget can pay for, [B].
        rescore: Returns the receiver's log-probabilities [B,A] of its candidate answers from other
            regions, differentiably.
        reread: Returns the receiver's reading of another canvas, and optionally of other questions.
        truth: The true boxes, for a feedback that requires "truth".
    """

    canvas: Tensor
    question: Sequence[str]
    reading: Reading
    max_boxes: Tensor
    text: Sequence[str] = ()
    rescore: Callable[[Regions], Tensor] | None = None
    reread: Rereader | None = None
    truth: Request | None = None


class Sender(Protocol):
    """The agent that sees the image but not the question, and draws under a budget of pixels.

    It may also be a `PreparingSender`, an `EncodingSender` or a `PreflightSender`.

        @SENDERS.register_module("dark")
        class Dark:
            def draw(self, view):
                ink = 1 - view.image.mean(1, keepdim=True)
                return Drawing(ink=kit.select_pixels(ink, view.allowance, view.sent, view.requests))
    """

    def draw(self, view: SenderView, /) -> SenderMove:
        """Return the ink[B,1,H,W] to add to `view.sent`, on at most `view.allowance[B]` pixels.

        `view.image[B,3,H,W]` is the image, and `view.requests` the boxes that were asked for. It
        may return `Strokes`, `Svg`, `ImageFile` or `Text` in place of a `Drawing`.
        """


class PreparingSender(Protocol):
    """A sender with work that a sweep needs to do only once for each image and level."""

    def prepare(self, image: Tensor, level: Tensor, /) -> object:
        """Return `view.prepared`, which may depend only on image[B,3,H,W] and level[B]."""


class EncodingSender(Protocol):
    """A preparing sender with work that no level changes, which is done once for each image."""

    def encode_image(self, image: Tensor, /) -> object:
        """Return the encoding that `prepare` then gets as its third argument."""

    def prepare(self, image: Tensor, level: Tensor, encoded: object = None, /) -> object:
        """Return `view.prepared`, as a `PreparingSender` does, with or without `encoded`."""


class PreflightSender(Protocol):
    """A sender that can tell before any play whether it will manage a run."""

    def preflight(self, images: Iterable[Image], levels: Sequence[float], /) -> None:
        """Raise an `InputError` to refuse the run of these images and levels."""


class Receiver(Protocol):
    """The agent that sees the question and the sketch but not the image, and answers.

    For a feedback that needs them, name "regions" or "attention" in the class attribute `provides`,
    and give them in the reading. It may also be a `RescoringReceiver`.

        @RECEIVERS.register_module("agree")
        class Agree:
            def read(self, view):
                return Reading(answers=["yes" for _ in view.question])
    """

    def read(self, view: ReceiverView, /) -> Reading:
        """Return an answer to each of `view.question`, from `view.canvas[B,1,H,W]`."""


class RescoringReceiver(Protocol):
    """A receiver through which gradients reach its regions, as `gradcam` needs."""

    def rescore(self, view: ReceiverView, reading: Reading, regions: Regions, /) -> Tensor:
        """Return the log-probabilities [B,A] of its candidate answers from other regions."""


class Feedback(Protocol):
    """The agent that asks for more ink in some boxes, on the receiver's behalf.

    A box costs five pixels. The class attribute `requires` names what it needs of the receiver.

        @FEEDBACKS.register_module("attended")
        class Attended:
            requires = ("regions", "attention")

            def request(self, view):
                count = view.max_boxes.clamp_max(3)
                return kit.top_boxes(view.reading.regions.xyxy, view.reading.attention, count)
    """

    def request(self, view: FeedbackView, /) -> Request:
        """Return at most `view.max_boxes[B]` weighted boxes."""


class Detector(Protocol):
    """The part of a receiver such as `mcan` that finds a sketch's regions. It takes no turns.

    It may also be a `NamingDetector`. This one has a single region:

        @DETECTORS.register_module("whole")
        class Whole:
            def detect(self, canvas):
                size, _, height, width = canvas.shape
                ones = canvas.new_ones(size, 1)
                xyxy = canvas.new_tensor([0, 0, width, height]).expand(size, 1, 4)
                features = canvas.mean(3)
                return Regions(xyxy=xyxy, features=features, valid=ones > 0, confidence=ones)
    """

    def detect(self, canvas: Tensor, /) -> Regions:
        """Return the regions of canvas[B,1,H,W]."""


class NamingDetector(Protocol):
    """A detector whose mAP `transfer` can measure."""

    @property
    def classes(self) -> Sequence[str]:
        """The name of each label."""

    def detections(self, canvas: Tensor, /) -> Sequence[tuple[Tensor, Tensor, Tensor]]:
        """Return each canvas's boxes, labels and scores."""


class ImageSuite(Suite, Protocol):
    """A `Suite` for ISQA. It may also be a `ReferenceSuite` or an `AnnotatedSuite`."""

    def samples(self, limit: int | None, /) -> Sequence[Sample]:
        """Return the first `limit` questions of a fixed order."""

    def image(self, image_id: str, /) -> Image:
        """Return an RGB image, of one size for the whole suite. One thread calls it at a time."""


class ReferenceSuite(Protocol):
    """A suite with drawings of its own for the judges, in place of `kit.line_drawing`."""

    def reference(self, image: Tensor, /) -> Tensor:
        """Return the reference ink [B,1,H,W] for image[B,3,H,W]."""


class AnnotatedSuite(Protocol):
    """A suite with true boxes, against which `transfer` scores a detector."""

    def objects(
        self, image_ids: Sequence[str], path: Path | None, /
    ) -> Mapping[str, Sequence[tuple[str, Box]]]:
        """Return each object's name and box, for the images that have any. `path` is `--boxes`."""
