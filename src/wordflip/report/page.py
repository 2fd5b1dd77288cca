"""Writes reports as single web pages that work offline.

Users' text reaches a page only through Jinja's escaping or the script's `textContent`. Behind
that, a content security policy allows our one style sheet and one script, and nothing else.
"""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wordflip.analysis import measures
from wordflip.analysis.attacks import describe_attack, shown
from wordflip.analysis.comparison import TRANSITIONS, Comparison, title_of
from wordflip.analysis.intervals import Estimate
from wordflip.analysis.marking import MarkedRun
from wordflip.core import __version__
from wordflip.core.errors import InputError
from wordflip.core.filters import TACTICS
from wordflip.core.masking import mask_private
from wordflip.core.names import fold
from wordflip.core.options import flag_name, split_names
from wordflip.core.printing import escape_control_codes, percent
from wordflip.report import daily_use, filter_text, shortcuts
from wordflip.report.curves import comparison_charts
from wordflip.report.forecast_text import forecast_sentence
from wordflip.report.next_steps import next_steps
from wordflip.report.page_data import OUTCOMES, answer, attempt, example, run_data, visible
from wordflip.report.rewrites_text import rewrites_accuracy, rewrites_cost
from wordflip.report.terminal import smallest_flips
from wordflip.report.traffic_text import habit_text
from wordflip.report.verdict_text import (
    comparison_sentences,
    cost_by_purpose,
    cost_of,
    verdict_sentences,
)
from wordflip.store.run import StoredRun

NOTEBOOK_FLIPS = 5
_SHARED_SCRIPTS = ("elements", "search", "text", "cards", "list", "intervals", "charts")
_RUN_SCRIPTS = ("marks", "figures", "findings", "tables", "run")


def run_page(run: StoredRun, show_columns: str | None = None) -> str:
    """Render a run's page. It keeps the marked flips, so that a reader can take a mark back."""
    whole, marks = (run.unmarked, run.marks) if isinstance(run, MarkedRun) else (run, frozenset())
    columns = _columns_named(show_columns, whole)
    return _page(
        "run.html",
        _RUN_SCRIPTS,
        run=run,
        whole=whole,
        verdict=verdict_sentences(run),
        steps=next_steps(run),
        cost=cost_of(run),
        cost_by_purpose=cost_by_purpose(run),
        headline=_headline(whole) | _headline(run),
        data=run_data(whole, sorted(mark.key for mark in marks), columns),
        settings={
            flag_name(k): shown(v) for k, v in run.manifest.settings.items() if v is not None
        },
    )


def comparison_page(comparison: Comparison, show_columns: str | Iterable[str] | None = None) -> str:
    runs = comparison.runs
    columns = _columns_named(show_columns, runs[0])
    examples = [
        example(runs[0], row[0], columns)
        | {"transitions": transitions, "runs": [*map(attempt, runs, row)]}
        for row, transitions in zip(comparison.shared, comparison.transitions, strict=True)
        if any(transitions)
    ]
    data = {
        "outcomes": list(OUTCOMES.items()),
        "transitions": TRANSITIONS,
        "names": [*map(escape_control_codes, comparison.names)],
        "charts": comparison_charts(comparison),
        "filter": any(run.is_filter for run in runs),
        "examples": examples,
    }
    shown = {"comparison": comparison, "verdict": comparison_sentences(comparison), "data": data}
    return _page("comparison.html", ["comparison"], **shown)


def static_page(template: str, **values: Any) -> str:
    """Render a page that needs no script."""
    return _page(template, (), data={}, **values)


def notebook_view(run: StoredRun) -> str:
    """Render a fragment with no script or style sheet, which suits any notebook and theme."""
    flips = [] if run.is_filter else smallest_flips(run)[:NOTEBOOK_FLIPS]
    template = _templates().get_template("notebook.html")
    return template.render(run=run, headline=_headline(run), flips=flips, answer=answer)


def _columns_named(names: str | Iterable[str] | None, run: StoredRun) -> set[str]:
    """Resolve --show-columns. People share pages, so other columns are on one only on request."""
    wanted = {*map(fold, split_names(names) if isinstance(names, str) else names or ())}
    carried = dict.fromkeys(name for result in run.results for name in result.columns)
    if unknown := sorted(wanted.difference(map(fold, carried))):
        raise InputError(
            f"The run has no column '{unknown[0]}' for --show-columns. It has: "
            f"{', '.join(carried) or 'none'}."
        )
    return {name for name in carried if fold(name) in wanted}


def _headline(run: StoredRun) -> dict[measures.Measure, Estimate]:
    """Return the summary's figures. A partial run's accuracy is projected, with no interval."""
    found = {}
    for measure in measures.SHOWN:
        value, estimate = run.summary[measure.key], measure.estimate(run.results)
        if value is not None and estimate is not None:
            projected = measure.over == "labelled" and len(run.results) < run.summary["planned"]
            found[measure] = Estimate(value, None, None, estimate.n) if projected else estimate
    return found


def _page(template: str, scripts: Sequence[str], **values: Any) -> str:
    style = _asset("page.css")
    parts = (_asset(f"{name}.js") for name in scripts and (*_SHARED_SCRIPTS, *scripts))
    script = "\n".join(['"use strict";', *parts])
    policy = ["default-src 'none'", "base-uri 'none'", "form-action 'none'"]
    for kind, source in (("style", style), ("script", script)):
        digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        policy.append(f"{kind}-src 'sha256-{digest}'")
    page = _templates().get_template(template)
    return page.render(
        policy=Markup("; ".join(policy)), style=Markup(style), script=Markup(script), **values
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
        finalize=lambda value: escape_control_codes(value) if type(value) is str else value,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {"commas": "{:,}".format, "percent": percent, "visible": visible}
    templates.filters |= {"habit": habit_text, "masked": mask_private}
    templates.globals |= {
        "version": __version__,
        "describe_attack": describe_attack,
        "daily_use": daily_use,
        "filter_text": filter_text,
        "tactics": TACTICS,
        "forecast_sentence": forecast_sentence,
        "measures": measures,
        "rewrites_accuracy": rewrites_accuracy,
        "rewrites_cost": rewrites_cost,
        "outcomes": OUTCOMES,
        "shortcuts": shortcuts,
        "title_of": title_of,
    }
    return templates
