"""The paper's sender, as the recipe `sender` trains it."""

from collections.abc import Callable

from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import SENDERS, Drawing, InputError, SenderView
from isqa_bench.kit import Trained, select_pixels
from isqa_bench_plugins.isqa.credits import ISQA_AUTHORS, ISQA_PAPER

from .informative import BLOCKS, WIDTH, Informative
from .lines import LineGenerator
from .sender import PraGeoSender, over_the_ceiling

_BOTH = " so that the receiver answers right and the sketch still looks like a line drawing"
_AIMS = {
    0: " so that the receiver answers right, however the sketch looks",
    1: ", from a line drawer's frozen features, and keeps closest to that line drawing",
}


class PaperTrainee:
    def __init__(self, config: ConfigDict) -> None:
        # One setting of the reference's weights serves both of the generator's roles.
        own = config.reference_params if config.lines == config.get("reference") else {}
        lines = SENDERS.build({**own, "type": config.lines})
        shape = SENDERS.component(config.lines).params
        if isinstance(lines, Informative):
            shape = {"width": WIDTH, "blocks": BLOCKS, "published": True}
        elif not isinstance(lines, LineGenerator):
            raise InputError(
                f"lines={config.lines}: give informative, or a model from `isqa-bench train lines`."
            )
        self.params = {"a": float(config.a), **shape, "unet": list(config.unet)}
        self.network = PraGeoSender(**self.params, weights=None)
        self.network.start_from(lines)

    def mover(self, images: Tensor, losses: dict[str, Tensor]) -> Callable[[SenderView], Drawing]:
        """Draws in one batch of games, and adds its own terms to `losses`."""
        fused = self.network.fuse(images)  # once, for all rounds

        def draw(view: SenderView) -> Drawing:
            own = fused if len(view.image) == len(images) else self.network.fuse(view.image)
            logits = self.network.sketch(own, view.level, view.image)
            losses["ceiling"] = losses.get("ceiling", 0) + over_the_ceiling(logits) / len(images)
            ink = select_pixels(logits.sigmoid(), view.allowance, view.sent, view.requests)
            return Drawing(ink=ink)

        return draw

    def describe(self, trained_on: str, limits: str) -> Trained:
        aim = _AIMS.get(self.params["a"], _BOTH)
        return Trained(
            kind="sender",
            target=f"{__package__}.sender:PraGeoSender",
            summary=f"A network that learns which pixels to ink{aim}.",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            trained_on=trained_on,
            params=self.params,
            limits=limits,
        )
