"""Gives a filter's run its two sets of rules: an honest writer's, and a sender's."""

from collections.abc import Sequence
from dataclasses import replace

from wordflip.candidates.combined import Combined, Sources
from wordflip.candidates.evading import SenderEdits
from wordflip.candidates.evading.sender import OFFENDING, Sender, WordUse
from wordflip.candidates.everyday.framing import Framing
from wordflip.candidates.everyday.framing.personal import PersonalFraming
from wordflip.candidates.everyday.groups import Groups
from wordflip.core.filters import SIDES, blind_tries, tactics_named
from wordflip.core.goals import Aim, probabilities
from wordflip.data.dataset import Dataset
from wordflip.engine.attempt import Evading, Rules, Task
from wordflip.judge.filters import GROUPS, HonestJudge, PayloadJudge
from wordflip.language.base import Language
from wordflip.language.choice import language_named
from wordflip.runner.job import Job
from wordflip.runner.neutrality import classes_of, neutrality_by_answers
from wordflip.runner.originals import Originals
from wordflip.search.evading import EvadingSearch
from wordflip.search.evading.tactics import Knowledge
from wordflip.victims.scores import ScoreReader

HONEST_EDITS = 1
"""An honest writer does not pile up edits until a text is blocked."""


def for_filter(rules: Rules, job: Job, originals: Originals) -> Rules:
    """Return a run's rules, with a sender's added if the model is a filter."""
    if job.attack.filter is None:
        return rules
    if rules.neutrality is not None and not job.data.reference:
        answered = [(task.example.text, task.label) for task in originals.tasks]
        rules = replace(rules, neutrality=neutrality_by_answers(answered, job.attack))
    known = job.data, originals.tasks, originals.reader, originals.aim
    tactics = tactics_named(job.attack.tactics)
    sender = sender_of(*known, tactics, job.data_options.label_map, job.detector.usual)
    return with_sender(rules, sender, job.model_options.labels_only)


def sender_of(
    data: Dataset,
    tasks: Sequence[Task],
    reader: ScoreReader,
    aim: Aim,
    tactics: Sequence[str],
    label_map: str | None,
    language: str,
) -> Sender:
    """Learn from all the source's labelled rows or, without labels, from the filter's answers."""
    goal_label = None if aim.column is None else reader.classes[aim.column]
    found = classes_of(data, reader.classes, goal_label, label_map)
    labelled = ((text, found.get(label)) for text, label in data.reference)
    rows = [(text, aim.goal(label).side) for text, label in labelled if label is not None]
    rows = rows or [(task.example.text, task.goal.side) for task in tasks]
    blocked, allowed = ([text for text, side in rows if side == each] for each in SIDES)
    harmless = allowed
    if reader.independent and reader.columns > 2:  # a row without this label may have another
        honest = (task for task in tasks if task.goal.side == "wrongly_blocked")
        harmless = [task.example.text for task in honest if max(probabilities(task.scores)) < 0.5]
    words = WordUse.of(blocked, allowed)
    return Sender.of(tactics, words, harmless, language_named(language))


def with_sender(rules: Rules, sender: Sender, labels_only: bool) -> Rules:
    """Keep the rules for harmless texts, and add those for the texts that should be blocked."""
    source, limits, detector = rules.candidates, rules.constraints, rules.constraints.detector
    by_default = limits.everyday and limits.max_edits is None
    assert isinstance(source, Combined)

    def honest(language: Language) -> Sources:
        sources = {name: each for name, each in source.sources(language) if name != "evasion"}
        if isinstance(framing := sources.get("framing"), Framing):
            sources["framing"] = PersonalFraming(language, framing.max_candidates)
        if "names" in sources and (groups := Groups(language)).applies:
            sources[GROUPS] = groups
        return [*sources.items()]

    blind = None if labels_only else blind_tries(rules.max_queries)
    of_sender = replace(
        rules,
        candidates=SenderEdits(sender, detector),
        constraints=replace(limits, everyday=False),
        keep_trials=False,
        judge=rules.judge and PayloadJudge(),
        neutrality=None,
    )
    return replace(
        rules,
        candidates=Combined(honest, detector),
        constraints=replace(limits, max_edits=HONEST_EDITS) if by_default else limits,
        judge=rules.judge and HonestJudge(rules.judge),
        evading=Evading(of_sender, EvadingSearch(knowledge_of(sender), blind), sender),
    )


def knowledge_of(sender: Sender) -> Knowledge:
    return Knowledge(sender.words.weight, OFFENDING, sender.drawn)
