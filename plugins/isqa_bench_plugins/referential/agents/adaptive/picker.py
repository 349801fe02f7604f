"""The picker that keeps each candidate's earlier sketches as exemplars."""

from isqa_bench.referential import Pick, PickerView

from .exemplars import ExemplarModel, coarse, shape_of

_LOGIT_SCALE = 20


class AdaptivePicker:
    """Picks the candidate with the nearest exemplar, in the first round."""

    def __init__(self, remembers: bool) -> None:
        self._remembers, self._model = remembers, ExemplarModel()

    def pick(self, view: PickerView) -> Pick:
        history = view.history if self._remembers else ()
        earlier = self._model.remembered(history, view.state)
        sketch = shape_of(coarse(1 - view.canvas))[:, None]
        pictures = self._model.of_pictures(view.pictures)[view.candidates]
        scores = self._model.scores(sketch, pictures, view.candidate_ids, history, earlier)
        return Pick(scores=_LOGIT_SCALE * scores[:, 0], state=earlier)
