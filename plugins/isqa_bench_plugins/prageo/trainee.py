"""The paper's sender, as the recipe `sender` trains it."""

from collections.abc import Callable

from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import SENDERS, Drawing, InputError, SenderView
from isqa_bench.kit import Trained, select_pixels

from .informative import BLOCKS, WIDTH, Informative
from .lines import LineGenerator
from .sender import PraGeoSender, over_the_ceiling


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
        return Trained(
            kind="sender",
            target=f"{__package__}.sender:PraGeoSender",
            summary=f"The paper's sender (Eq. 4 and 5) at a = {self.params['a']:g}.",
            trained_on=trained_on,
            params=self.params,
            limits=limits,
        )
