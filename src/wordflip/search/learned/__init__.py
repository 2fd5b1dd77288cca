"""The learned search: learn what edits do across texts, edit in groups, then undo some.

It uses only the victim's scores. The nearest published method is the Bayesian blockwise attack
(Lee et al., ICML 2022), which learns within one text only.

1. It fits a Bayesian linear regression of each word's and each tag's effect to all the queries of
   the run, starting with the original texts. Word vectors and a table of polarity carry what it
   learns to similar English words.
2. Within a text, it applies as many of the best edits as the flip should need. A Kalman update
   shares each answer among those edits, and the next query changes some of them.
3. After a flip, it undoes edits while that is likely to be worth a query.

With labels only, it doubles a group of edits until the label flips, and then undoes them by halves.
Its constants, such as the default of --give-up at each effort, are in tuning.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from threadpoolctl import ThreadpoolController

from wordflip.core.goals import Scores, Threshold
from wordflip.core.requests import Problem, Search, Steps, suggest
from wordflip.search.learned.climb import climb
from wordflip.search.learned.fitting import Lesson, MemoryFitter, expected_walks
from wordflip.search.learned.give_back import give_back
from wordflip.search.learned.guide import Encoder
from wordflip.search.learned.labels_only import grow, halve_back
from wordflip.search.learned.memory import Memory, StoredMemory, check_fits, dump, parse
from wordflip.search.learned.prior import Imitator, Prior
from wordflip.search.learned.scale import Scale
from wordflip.search.learned.state import SearchState
from wordflip.search.learned.tuning import EFFORTS, TIRELESS, TUNING, Effort


@dataclass(frozen=True)
class LearnedSearch:
    effort: Effort
    labels_only: bool
    memory: Memory | None = None
    """Without one, each text starts from its own scores alone."""
    prior: Prior | None = None

    def __call__(self, problem: Problem) -> Steps[None]:
        options = [group for group in (yield from suggest(problem.words)) if group]
        if not options:
            return
        state = SearchState(
            problem, self._memory_for(problem), self.prior, options, self.labels_only
        )
        patience, worth, worth_if_dear, misses, least_chance, least_on_plateau = self.effort
        # A guided search spends few queries in vain, so a high price would mostly lose it flips.
        price = problem.query_price ** (0.5 if state.belief.guided else 1)
        worth, worth_if_dear, least_chance, least_on_plateau = (
            each * price for each in (worth, worth_if_dear, least_chance, least_on_plateau)
        )
        if self.labels_only:
            flip = yield from grow(state, patience)
        else:
            flip = yield from climb(state, patience, least_chance, least_on_plateau)
        if flip is None or not misses:
            return
        if self.labels_only:
            yield from halve_back(state, flip)
        else:
            yield from give_back(
                state, flip, worth_if_dear if state.belief.guided else worth, misses
            )

    def _memory_for(self, problem: Problem) -> Memory:
        if self.memory is not None:
            check_fits(self.memory.scale, len(problem.scores))
            return self.memory
        scale = Scale.fit([problem.scores], isinstance(problem.goal, Threshold))
        memory = Memory(scale, [problem.text])
        MemoryFitter(memory).show_originals([(problem.text, problem.scores)])
        return memory


class Learner:
    """The learned search with a memory that grows from wave to wave.

    Its state depends only on the calls made, in the order made.
    """

    def __init__(
        self, search: LearnedSearch, stored: StoredMemory | None, guide: Encoder | None
    ) -> None:
        self._guide = guide
        self._search = search
        self._stored = stored
        # One thread: sums then come out the same on any machine, and these matrices are small.
        self._threads = ThreadpoolController()

    def begin(self, originals: Sequence[tuple[str, Scores]], independent: bool) -> None:
        """See every original text's scores. `independent` marks a multi-label model."""
        if self._stored is None:
            scale = Scale.fit([scores for _, scores in originals], independent)
            self._memory = Memory(scale, (text for text, _ in originals))
        else:
            check_fits(self._stored.scale, len(originals[0][1]))
            self._memory, self._stored = self._stored.restore(originals, independent), None
        self._teacher = MemoryFitter(self._memory)
        with self._threads.limit(limits=1, user_api="blas"):
            self._teacher.show_originals(originals)
            self._imitator = Imitator(self._memory, originals, self._guide)

    def wave_sizes(self, examples: int) -> list[int]:
        """Start small, while each example teaches much, and grow the waves to fill batches."""
        sizes: list[int] = []
        done = 0
        while done < examples:
            sizes.append(min(TUNING.largest_wave, max(4, done // 4)))
            done += sizes[-1]
        return sizes

    def search(self) -> Search:
        """Return the search for the next wave."""
        return replace(self._search, memory=self._memory, prior=self._imitator.prior())

    def learn(self, lessons: Sequence[Lesson]) -> None:
        """Take in a finished wave, in id order."""
        with self._threads.limit(limits=1, user_api="blas"):
            walks = expected_walks(lessons, self._memory)
            self._imitator.teach(lessons, walks)
            self._teacher.teach(walks)

    def export(self) -> bytes:
        """Return what a later run can start from."""
        return dump(self._memory)


def deeper(search: Search, labels_only: bool) -> Search:
    """Return a search that keeps all that `search` has learnt, and spends its whole budget."""
    if isinstance(search, LearnedSearch):
        return replace(search, effort=TIRELESS)
    return LearnedSearch(TIRELESS, labels_only)


def learned(
    effort: int,
    learn: bool,
    labels_only: bool,
    give_up: float | None = None,
    memory: bytes | None = None,
    guide: Encoder | None = None,
) -> Search | Learner:
    stored = None if memory is None else parse(memory)
    chosen = EFFORTS[effort]
    if give_up is not None:
        chosen = chosen._replace(least_chance=give_up, least_plateau_chance=give_up)
    search = LearnedSearch(chosen, labels_only)
    if learn:
        return Learner(search, stored, guide)
    if stored is None:
        return search
    return replace(search, memory=stored.restore([], stored.scale.independent))
