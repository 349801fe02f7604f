"""The guesser `random`."""

from isqa_bench.pictionary import Guess, View


class RandomGuesser:
    def guess(self, view: View) -> Guess | None:
        tried = {each.text for each in view.guesses}
        left = [word for word in view.words if word not in tried]
        return Guess(view.rng.choice(left)) if left else None
