"""Runs a search with no engine, on a model whose words simply add up, and logs what it asks."""

import math
from dataclasses import dataclass, field

from wordflip.core.goals import Untargeted
from wordflip.core.requests import Answer, Probe, Problem
from wordflip.core.text import TOKEN, Edit, Word, render


@dataclass
class Drive:
    """Class 1 is right while the weights of the words sum to more than zero."""

    text: str
    weights: dict
    options: dict = field(default_factory=dict)
    max_edits: int = 1000
    probed: list = field(default_factory=list)
    tried: list = field(default_factory=list)
    flipped: str | None = None

    def scores(self, text):
        total = sum(self.weights.get(word.rstrip("."), 0) for word in text.split())
        return (-math.log1p(math.exp(total)), -math.log1p(math.exp(-total)))

    def problem(self):
        words = [
            Word(*m.span(), tuple(Edit(*m.span(), m[0], new) for new in self.options.get(m[0], ())))
            for m in TOKEN.finditer(self.text)
        ]
        scores = self.scores(self.text)
        return Problem(self.text, words, scores, Untargeted(1), self.max_edits, None, seed=0)

    def answer(self, steps):
        answers = None
        try:
            while True:
                request, answers = steps.send(answers), []
                for edits in request.edit_sets:
                    text = render(self.text, edits)
                    scores = self.scores(text)
                    if type(request) is Probe:
                        self.probed.append(text)
                        answers.append(scores)
                        continue
                    self.tried.append(text)
                    flipped = Untargeted(1).met(scores)
                    answers.append(Answer("flipped" if flipped else "held", scores))
                    if flipped:
                        self.flipped = text
                        break
        except StopIteration as stop:
            return stop.value

    def run(self, search):
        self.answer(search(self.problem()))
        return self

    def order(self, make_selector):
        """Every word that the selector gives, while nothing is edited."""
        selector = make_selector(self.problem())
        return list(iter(lambda: self.answer(selector.next_word(())), None))
