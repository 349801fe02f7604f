"""The guesser `random`."""

from isqa_bench.pictionary import Guess, View


class RandomGuesser:
    """Guesses a random word of the list that it has not tried."""

    def guess(self, view: View) -> Guess | None:
        tried = {guess.text for guess in view.guesses}
        untried = [word for word in view.words if word not in tried]
        return Guess(view.rng.choice(untried)) if untried else None
