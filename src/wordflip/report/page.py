"""Reports as single web pages that work offline.

Users' text reaches a page only through Jinja's escaping or the script's `textContent`. Behind
that, a content security policy allows our one style sheet and one script, and nothing else.
"""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wordflip.core import __version__
from wordflip.core.options import flag_name
from wordflip.core.results import Result
from wordflip.report import breakdown, measures
from wordflip.report.attacks import describe_attack, shown
from wordflip.report.comparison import Comparison
from wordflip.report.curves import charts
from wordflip.report.intervals import Estimate
from wordflip.report.terminal import inert, percent
from wordflip.store.run import StoredRun

SWAPS = 12
NOTEBOOK_FLIPS = 5

OUTCOMES = {
    "flipped": ("Flipped", "An edit within the limits changed the answer."),
    "resisted": ("Resisted", "The search ended without a flip."),
    "out_of_budget": ("Out of budget", "The queries ran out before a flip was found."),
    "nothing_to_edit": ("Nothing to edit", "No word could be changed, so nothing was tested."),
    "refused": ("Refused", "The answer changed, but the judge turned down every such edit."),
    "misclassified": ("Skipped", "Already wrong, or already the target, with no edit."),
    "error": ("Error", "The model failed. Counts neither as flipped nor as resisted."),
}


def run_page(run: StoredRun) -> str:
    return _page(
        "run.html",
        script=_asset("examples.js"),
        run=run,
        headline=_headline(run),
        charts=charts([(run, run.results)]),
        classes=breakdown.by_class(run),
        lengths=breakdown.by_length(run.results),
        swaps=breakdown.top_swaps(run.results, SWAPS),
        examples=[_example(run, result) for result in run.results],
        settings={
            flag_name(k): shown(v) for k, v in run.manifest.settings.items() if v is not None
        },
    )


def comparison_page(comparison: Comparison) -> str:
    return _page("comparison.html", script=None, comparison=comparison)


def notebook_view(run: StoredRun) -> str:
    """A fragment with no script or style sheet, so that it suits any notebook and theme."""
    flips = sorted((r for r in run.results if r.flipped), key=lambda r: (len(r.edits), r.id))
    examples = [_example(run, result) for result in flips[:NOTEBOOK_FLIPS]]
    template = _templates().get_template("notebook.html")
    return template.render(run=run, headline=_headline(run), examples=examples)


def _headline(run: StoredRun) -> dict[measures.Measure, Estimate]:
    """The summary's figures. A partial run's accuracy is projected, so it has no interval."""
    found = {}
    for measure in measures.MEASURES:
        value, estimate = run.summary[measure.key], measure.estimate(run.results)
        if value is not None and estimate is not None:
            projected = measure.over == "labelled" and len(run.results) < run.summary["planned"]
            found[measure] = Estimate(value, None, None, estimate.n) if projected else estimate
    return found


def _example(run: StoredRun, result: Result) -> dict[str, Any]:
    """The text goes already cut at its edits, because JavaScript counts characters differently."""
    parts: list[str | list[str]] = []
    done = 0
    for start, end, old, new in sorted(result.edits):
        parts += [_visible(result.text[done:start]), [_visible(old), _visible(new)]]
        done = end

    def answer(index: int | None, scores: tuple[float, ...] | None) -> list[Any] | None:
        score = run.score(scores, index)
        name = inert(run.class_name(index))
        return None if index is None else [name, score and round(score, 4)]

    entry = {
        "id": result.id,
        "status": result.status,
        "label": None if result.label is None else inert(run.class_name(result.label)),
        "parts": [*parts, _visible(result.text[done:])],
        "before": answer(result.predicted_before, result.scores_before),
        "after": answer(result.predicted_after, result.scores_after),
        "edits": len(result.edits) or None,
        "words": result.words,
        "queries": result.queries,
        "similarity": result.similarity and round(result.similarity, 3),
        "pair": result.pair and _visible(result.pair),
        "note": result.note and inert(result.note),
    }
    return {key: value for key, value in entry.items() if value is not None}


def _visible(text: str) -> str:
    """Line breaks are kept; other invisible codes are spelled out."""
    return "\n".join(map(inert, text.replace("\r\n", "\n").replace("\t", " ").split("\n")))


def _page(template: str, script: str | None, **values: Any) -> str:
    style = _asset("page.css")
    policy = ["default-src 'none'", "base-uri 'none'", "form-action 'none'"]
    for kind, source in (("style", style), ("script", script)):
        if source is not None:
            digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
            policy.append(f"{kind}-src 'sha256-{digest}'")
    page = _templates().get_template(template)
    return page.render(
        policy=Markup("; ".join(policy)), style=Markup(style), script=Markup(script or ""), **values
    )


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {"commas": "{:,}".format, "percent": percent}
    templates.globals |= {
        "version": __version__,
        "describe_attack": describe_attack,
        "measures": measures,
        "outcomes": OUTCOMES,
    }
    return templates
