"""The guessers `blip` and `blip-deaf`, which rank the word list by BLIP-VQA's answers."""

from functools import cache, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy.special import expit
from torch import Tensor, nn

from isqa_bench.kit import stack_images
from isqa_bench.pictionary import View, normalise
from isqa_bench_plugins.common.blip.receiver import BlipReceiver
from isqa_bench_plugins.common.similarity import SIMILAR, similarity_of

from .belief import BeliefGuesser, Floats, scribble

# These two were tuned on the dev half.
_EVIDENCE_WEIGHT = 0.7  # the power to which one picture's likelihood is raised
_SCRIBBLES = (1, 3, 5, 7)  # the number of shapes in each picture that measures BLIP's bias

_THUMB_SOFTNESS = 0.05  # the range of similarity over which a drawer's thumb turns from down to up
_THUMB_ERROR_RATE = 0.05

_QUESTION = "what is this a drawing of?"
_BEAMS = 3  # how many likely first tokens have their second token scored
_DEFAULT_SECOND_TOKEN = -2.0  # the log-probability that is assumed after any other first token


class BlipGuesser(BeliefGuesser):
    """Sums the evidence of the last state of each picture and highlight, and of the thumbs."""

    def __init__(self, weights: str, similarity: str) -> None:
        super().__init__()
        self.scorer = _shared_scorer(weights)
        self._similarity = similarity_of(similarity, "guesser")
        self._cached_word_forms = lru_cache(maxsize=4)(self._word_forms)

    def log_likelihoods(self, view: View) -> Floats:
        words, evidence = tuple(view.words), view.memory
        for key, picture in self.pictures(view):
            evidence[key] = self._evidence(picture, words)
        total = sum(evidence.values(), np.zeros(len(words)))
        return np.asarray(_EVIDENCE_WEIGHT * total / max(len(evidence), 1) ** 0.5)

    def thumb_up_probabilities(self, guess: str, view: View) -> Floats:
        embeddings = self._similarity.embeddings([guess, *view.words])
        up = expit((embeddings[1:] @ embeddings[0] - SIMILAR) / _THUMB_SOFTNESS)
        return np.asarray(_THUMB_ERROR_RATE + (1 - 2 * _THUMB_ERROR_RATE) * up)

    def _evidence(self, picture: Image.Image, words: tuple[str, ...]) -> Floats:
        """Return each word's log-probability for a picture, less its mean for scribbles."""
        bias = np.mean([self._log_probs(scribble(shapes), words) for shapes in _SCRIBBLES], 0)
        return np.asarray(self._log_probs(picture, words) - bias)

    def _log_probs(self, picture: Image.Image, words: tuple[str, ...]) -> Floats:
        """Return the log-probability that BLIP answers with any form of each word."""
        forms, starts = self._cached_word_forms(words)
        return np.logaddexp.reduceat(self.scorer(picture, forms).astype(float), starts)

    def _word_forms(self, words: tuple[str, ...]) -> tuple[tuple[str, ...], list[int]]:
        """List each word with its plurals and -ing forms that BLIP knows, and where each starts."""
        forms: list[str] = []
        starts = []
        for word in map(normalise, words):
            plurals = [f"{word}s", f"{word}es", f"{word[:-1]}ies"]
            gerunds = [f"{stem}ing" for stem in (word, word[:-1], word + word[-1])]
            starts.append(len(forms))
            forms += [word, *(form for form in plurals + gerunds if form in self.scorer.vocabulary)]
        return tuple(forms), starts


class DeafBlipGuesser(BlipGuesser):
    """The ablation of `BlipGuesser` that ignores the drawer's thumbs and highlights."""

    uses_feedback = False


class AnswerScorer(nn.Module):
    """Scores candidate answers to the question what a picture shows.

    Decoding every answer in full would take seconds, so only its first two tokens are scored.
    """

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.blip = BlipReceiver(weights, "guesser.weights")
        self.vocabulary = self.blip.tokenizer.get_vocab()
        # The episodes of a sweep show many of the same pictures.
        self._cached_scores = lru_cache(maxsize=512)(self._scores)
        self._cached_first_tokens = lru_cache(maxsize=4)(self._first_tokens)

    def forward(self, picture: Image.Image, answers: tuple[str, ...]) -> NDArray[np.float32]:
        """Return each answer's log-probability for a greyscale picture."""
        return self._cached_scores(picture.tobytes(), picture.size, answers)

    @torch.no_grad()
    def _scores(
        self, pixels: bytes, size: tuple[int, int], answers: tuple[str, ...]
    ) -> NDArray[np.float32]:
        model, config = self.blip.model, self.blip.text
        canvas = stack_images([Image.frombytes("L", size, pixels).convert("RGB")]).to(model.device)
        ids = self.blip.tokenizer([_QUESTION], return_tensors="pt")["input_ids"].to(model.device)
        question = model.text_encoder(input_ids=ids, encoder_hidden_states=self.blip.see(canvas))[0]
        first, second = self._cached_first_tokens(answers).to(model.device)
        [first_log_probs] = self._next_token(ids.new_tensor([[config.bos_token_id]]), question)

        has_second = second != config.sep_token_id
        second_scores = _DEFAULT_SECOND_TOKEN * has_second
        starts = first[has_second].unique()
        beams = starts[first_log_probs[starts].argsort(descending=True)[:_BEAMS]].tolist()
        if beams:
            prefixes = ids.new_tensor([[config.bos_token_id, token] for token in beams])
            for token, log_probs in zip(beams, self._next_token(prefixes, question), strict=True):
                second_scores = torch.where(first == token, log_probs[second], second_scores)
        return (first_log_probs[first] + second_scores).cpu().numpy()

    def _next_token(self, prefixes: Tensor, question: Tensor) -> Tensor:
        """Return the log-probabilities of the token that follows each prefix."""
        states = question.expand(len(prefixes), -1, -1)
        output = self.blip.model.text_decoder(
            prefixes, encoder_hidden_states=states, use_cache=False
        )
        return output.logits[:, -1].log_softmax(-1)

    def _first_tokens(self, answers: tuple[str, ...]) -> Tensor:
        """Return each answer's first two tokens [2,A]. A one-token word's second is [SEP]."""
        ids = self.blip.tokenizer(list(answers))["input_ids"]
        return torch.tensor([[*tokens, tokens[-1]][1:3] for tokens in ids]).T


_shared_scorer = cache(AnswerScorer)
