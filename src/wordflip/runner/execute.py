"""Takes a job to a finished run folder, from wherever it last stopped."""

import gc
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from wordflip.engine.cache import DiskCache, ScoreCache
from wordflip.engine.gateway import Gateway
from wordflip.engine.meter import Meter
from wordflip.runner.follow_up import FollowUp
from wordflip.runner.guide import choose_guide
from wordflip.runner.job import Job
from wordflip.runner.languages import judged_with_models, languages_in
from wordflip.runner.observer import Observer
from wordflip.runner.parts import build_search, has_rewrites
from wordflip.runner.rewriting import rewriter_for
from wordflip.runner.session import RunSession
from wordflip.search.learned import Learner
from wordflip.store.folder import CACHE, check_usable, open_folder, read_hang, save_hang
from wordflip.victims.base import Victim
from wordflip.victims.spec import load_victim


def execute(
    job: Job,
    out: Path,
    observer: Observer | None = None,
    victim: Victim | None = None,
    cache: ScoreCache | None = None,
    follow_up: FollowUp | None = None,
    code: str | None = None,
) -> None:
    """Run or resume the job in `out`. A study passes in the victim and cache that it shares,
    and a hash of its code for the record.
    """
    check_usable(out)
    with_models = not job.transport.fresh and judged_with_models(out)
    job = replace(job, began_with_models=with_models, rewrites={})
    labels_only = job.model_options.labels_only
    search = build_search(job.attack, labels_only)
    rules = job.rules(keep_trials=isinstance(search, Learner))
    with ExitStack() as stack:
        rewriter = None
        if has_rewrites(job.attack.candidates):
            rewriter = stack.enter_context(rewriter_for(job))
        if victim is None:
            victim = load_victim(job.model, job.model_options, job.transport)
            if victim is not job.model:
                stack.callback(victim.close)
        info, cap = victim.info, job.transport.max_texts
        guide = choose_guide(job.attack, job.detector.usual, info, job.model_options.device)
        if guide is not None:
            search = build_search(job.attack, labels_only, guide)
        # Capped now, or when it was paused.
        capped = cap is not None or job.budget is not None or (out / CACHE).exists()
        wanted = job.manifest(info)
        wanted.code = code
        wanted.judge = rules.judge.name if rules.judge else None
        wanted.languages = languages_in(job.data.examples, rules)
        wanted.guide = guide.name if guide else None
        folder = stack.enter_context(open_folder(out, wanted, job.transport.fresh))
        if set(wanted.languages) - {"en"} and job.detector.detected:
            found = ", ".join(f"{i.texts:,} in '{code}'" for code, i in wanted.languages.items())
            logging.getLogger("wordflip").warning(
                "Texts found: %s. --language overrides that.", found
            )
        meter = Meter(folder.manifest.texts_sent, cap, folder.record_texts_sent, job.budget)
        with ExitStack() as running:
            # Where queries are dear, a stop must not waste those of the unfinished examples.
            if cache is None and (info.remote or info.noise or capped):
                kept = DiskCache(out / CACHE, info.fingerprint, labels_only)
                cache = running.enter_context(closing(kept))
            gateway = Gateway(victim, job.transport, meter, cache, labels_only)
            gateway.hangs.remember(read_hang(out), partial(save_hang, out))
            running.enter_context(rare_collections())
            session = RunSession(
                job, rules, gateway, folder, observer or Observer(), follow_up, rewriter
            )
            session.carry_out(search)
        if folder.manifest.state == "complete" or session.model_changed:
            (out / CACHE).unlink(missing_ok=True)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Searches make many small tuples and no cycles. Looking for cycles after every 700 of them,
    as Python does, takes a fifth of the engine's time.
    """
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 50_000), *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
