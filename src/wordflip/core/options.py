"""Every option, declared once.

The same four groups are the command line's flags (`max_edits` is `--max-edits`), the Python
API's keyword arguments and a study file's keys. This module stays light: `--help` imports it.
"""

import json
import re
import zlib
from collections.abc import KeysView, Mapping, Set, ValuesView
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Literal, TypeVar

from wordflip.core.errors import InputError, did_you_mean
from wordflip.core.secret_fields import without_secrets

DEMO_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SIMILARITY_MODEL = "sentence-transformers/all-mpnet-base-v2"
MASKED_LM = "google-bert/bert-base-uncased"
MULTILINGUAL_LM = "FacebookAI/xlm-roberta-base"
GUIDE_MODEL = "intfloat/e5-small-v2"
FAST_PATH_DROPPED = "The fast path disagreed with the model's own forward pass, which took over."
FAST_PATH_MISLED = (
    "The fast path may have given wrong scores before it was dropped, and so hidden flips. Start "
    "again with --fresh --no-fast-path."
)

T = TypeVar("T")
G = TypeVar("G", bound="Options")


def option(
    default: T,
    help: str,
    *,
    metavar: str | None = None,
    least: float | None = None,
    most: float | None = None,
    identity: bool = True,
    setting: bool = False,
) -> T:
    """Declare an option.

    `identity=False` says that it cannot change a run's results. `setting=True` is for one that
    serves a single recipe or benchmark: it has no flag, and is given as `--set NAME=VALUE`.
    """
    notes = {"help": help, "metavar": metavar, "least": least, "most": most, "identity": identity}
    return field(default=default, metadata=notes | {"setting": setting})


def flag_name(name: str) -> str:
    """Return an option as it is written on the command line."""
    if any(spec.name == name and spec.metadata["setting"] for spec in fields(AttackOptions)):
        return f"--set {name}"
    return "--" + name.replace("_", "-")


def split_names(value: str) -> tuple[str, ...]:
    """Split a comma-separated option such as --labels. A backslash escapes a comma."""
    return tuple(name.strip().replace("\\,", ",") for name in re.split(r"(?<!\\),", value))


class Options:
    """The base of each group of options. A group's docstring is its title in the help."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            least, most = spec.metadata["least"], spec.metadata["most"]
            if value is None or least is None:
                continue
            if not (value >= least and (most is None or value <= most)):
                allowed = f"at least {least}" if most is None else f"from {least} to {most}"
                name = f"--set {spec.name}" if spec.metadata["setting"] else flag_name(spec.name)
                raise InputError(f"{name} must be {allowed}, not {value}.")

    def identity(self) -> dict[str, Any]:
        """Return the options that can change results, as JSON values."""
        specs = (spec for spec in fields(self) if spec.metadata["identity"])
        return {spec.name: _as_json(getattr(self, spec.name)) for spec in specs}


def _as_json(value: object) -> object:
    if isinstance(value, tuple | list):
        return [_as_json(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):  # a table of synonyms
        rows = {str(k): sorted(v) if isinstance(v, set) else v for k, v in value.items()}
        return f"table:{zlib.crc32(json.dumps(rows, sort_keys=True, default=str).encode()):08x}"
    named: Any = value if hasattr(value, "__qualname__") else type(value)
    return f"{named.__module__}:{named.__qualname__}"


@dataclass(frozen=True, kw_only=True)
class DataOptions(Options):
    """Data"""

    text_column: str | None = option(
        None, "The column to edit; title+body joins two. Found by name if not given."
    )
    join_with: str = option(" ", "What stands between joined columns.", identity=False)
    label_column: str | None = option(None, "The column of labels; 'none' to ignore labels.")
    pair_column: str | None = option(None, "The other half of a sentence pair. Never edited.")
    keep_columns: str | None = option(
        None, "Other columns to carry to the results, or 'none'. Default: all.", identity=False
    )
    label_map: str | None = option(
        None, "From the data's labels to the model's classes, as in neg=0,pos=1.", metavar="MAP"
    )
    skip_label: tuple[str, ...] = option(
        (), "Leave out the rows with this label. Repeatable.", metavar="LABEL"
    )
    only_class: str | None = option(
        None, "Take only the rows of this true class, by label or name.", metavar="CLASS"
    )
    split: str | None = option(None, "The data's split (default: test), or a sheet.")
    data_format: (
        Literal["csv", "tsv", "json", "yaml", "parquet", "xlsx", "lines", "label-first"] | None
    ) = option(
        None,
        "Read the file as this. A line is one text in 'lines', and a label and a text in "
        "'label-first'.",
        identity=False,
    )
    encoding: str = option("utf-8", "The file's text encoding.", identity=False)
    first: int | None = option(None, "Take the first N rows.", metavar="N", least=1)
    sample: int | None = option(None, "Take N rows drawn by --seed.", metavar="N", least=1)
    balanced: bool = option(False, "Take as many rows from each class.")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """Model"""

    labels: str | None = option(None, "Class names in the model's order, as in negative,positive.")
    scores: Literal["auto", "probabilities", "logits"] = option("auto", "What the model returns.")
    labels_only: bool = option(False, "The model gives a label and no scores.")
    multi_label: bool = option(False, "A TEI server's or LoRA adapter's labels are independent.")
    prompt: str | None = option(None, "A prompted model's template, with {text} in it.")
    system: str | None = option(None, "A prompted model's system message.", metavar="TEXT")
    label_words: str | None = option(
        None, "A prompted model's answer for each class, in order. Default: --labels."
    )
    max_length: int | None = option(None, "Tokens that a transformer reads.", least=4)
    precision: Literal["auto", "float32", "float16", "bfloat16"] = option(
        "float32",
        "Half precision is faster; each flip is then re-checked in float32. auto: bfloat16 where "
        "the hardware has it.",
    )
    fast_path: bool = option(True, "Score a transformer by shortcuts, checked as the run goes.")
    device: str | None = option(None, "cpu, cuda, cuda:1 or mps. Default: best.", identity=False)
    trust_remote_code: bool = option(
        False, "Run a Hub repository's own code, or a saved model's unknown types.", identity=False
    )
    one_text: bool = option(False, "The function or server takes one text, not a list.")
    input_name: str | None = option(
        None, "Servers: the field, column or tensor for the texts (a,b for pairs).", metavar="NAME"
    )
    output_name: str | None = option(
        None, "Servers: the field or tensor that holds the scores.", metavar="NAME"
    )
    request_fields: str | None = option(
        None, "Servers: a JSON object of more fields to send; null removes one.", metavar="JSON"
    )
    request_template: str | None = option(
        None, "Servers: the whole request, with {text} or {texts} in it.", metavar="JSON"
    )
    scores_path: str | None = option(
        None, "Servers: where a reply holds the scores, in JMESPath.", metavar="PATH"
    )

    @property
    def prompted(self) -> bool:
        return bool(self.prompt or self.system or self.label_words)

    def identity(self) -> dict[str, Any]:
        return public_settings(super().identity())


def public_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings without the secrets that a request may hold."""
    requests = (name for name in ("request_fields", "request_template") if settings.get(name))
    return {**settings, **{name: without_secrets(settings[name]) for name in requests}}


@dataclass(frozen=True, kw_only=True)
class AttackOptions(Options):
    """Attack"""

    search: Any = option(
        None,
        "learned (default), greedy, binary, nary, hybrid, sentence, dynamic, dynamic-hybrid, "
        "random, exhaustive, a recipe's name, or file.py:name.",
        metavar="NAME",
    )
    search_settings: str | None = option(
        None, 'Keywords for the search, as in {"population": 30}.', metavar="JSON"
    )
    candidates: Any = option(
        None,
        "everyday (default) or one of its families, natural, wordnet, mlm, natural-mlm, typos, a "
        "synonym file, or file.py:name. Commas join several.",
        metavar="NAME",
    )
    candidate_settings: str | None = option(
        None, "Keywords for a source of your own.", metavar="JSON"
    )
    recipe: str | None = option(
        None, "A published attack, such as pwws, textfooler or pso.", metavar="NAME"
    )
    language: str | None = option(
        None, "The texts' language, as in fr. Default: found text by text.", metavar="CODE"
    )
    branches: int = option(3, "The paper's N: parts per split.", metavar="N", least=2)
    threshold: float = option(
        0.1, "The paper's t: go word by word below this share.", metavar="T", least=0, most=1
    )
    bins: str | None = option(
        None, "Length bins: a file from calibrate, or imdb, yelp or ag_news.", metavar="FILE|NAME"
    )
    effort: int = option(
        2, "Learned search: more spends queries on changing fewer words.", least=0, most=4
    )
    give_up: float | None = option(
        None,
        "Learned search: leave a text once a query's chance of flipping it is below this. "
        "Default: by --effort.",
        metavar="CHANCE",
        least=0,
        most=1,
    )
    learn: bool = option(True, "Learned search: carry what is learnt from text to text.")
    memory: str | None = option(None, "Learned search: start from this run.", metavar="DIR")
    guide: str = option(
        "none",
        "Learned search: a local encoder that learns to imitate the model, and so saves queries. "
        "auto: only for servers, prompted and large models.",
        metavar="auto|none|MODEL",
    )
    mlm_model: str = option(
        MASKED_LM, f"The masked LM behind candidates. In other languages: {MULTILINGUAL_LM}."
    )
    thesaurus: str | None = option(
        None, "Other languages: synonyms in LibreOffice's format (th_*.dat).", metavar="FILE"
    )
    max_candidates: int | None = option(
        None, "Candidates per word. Default: the source's own.", least=1, most=1000
    )
    rewriter: Any = option(
        None,
        "Add the family rewrites, written by: default, a local model, openai:MODEL@URL, "
        "file.py:name, or a file of pairs.",
        metavar="SPEC",
    )
    vectors: str | None = option(
        None, "Word vectors, for the recipes that use them.", metavar="FILE"
    )
    target: str | None = option(None, "Flip to this class, not just any.", metavar="CLASS")
    goal_label: str | None = option(
        None, "Multi-label models: push this label across --cutoff.", metavar="CLASS"
    )
    cutoff: float = option(0.5, "The score at which --goal-label applies.", least=0, most=1)
    filter: str | None = option(
        None,
        "The class that a filter blocks; commas join several. Measures evasion and wrong blocks "
        "apart.",
        metavar="CLASS",
    )
    tactics: str | None = option(
        None,
        "Filters: what a sender may use, of padding, disguising, splitting and wrapping. "
        "Default: all.",
        metavar="A,B",
    )
    min_confidence: float | None = option(
        None,
        "Count a flip only if the new answer's probability is at least this.",
        metavar="X",
        least=0,
        most=1,
    )
    keep_answer: bool = option(
        False, "Seek edits that leave the answer as it is, as input reduction does.", setting=True
    )
    max_edits: int | None = option(None, "The paper's k: most words changed.", metavar="K", least=0)
    max_changed: float | None = option(None, "Largest share of words changed.", least=0, most=1)
    round_up: bool | None = option(
        None, "Round --max-changed up to whole words, as the genetic recipes do.", setting=True
    )
    max_tried: int | None = option(None, "The paper's searches: most words tried.", least=0)
    max_queries: int | None = option(None, "Most queries per example.", metavar="Q", least=0)
    everyday_limits: bool = option(
        False,
        "Spread typos thinly and, without --max-edits, allow 3 edits or 5% of the words, 10 at "
        "most. With --candidates or --recipe the default is off.",
    )
    judge: Literal["auto", "rules", "model", "none"] = option(
        "none",
        "Who checks that a flip keeps its meaning. auto: rules for English's everyday edits, and "
        "small models, if installed, for others. With --candidates or --recipe the default is "
        "none.",
    )
    neutral: str | None = option(
        None, "Count these kinds of edit, or all, whatever the labels say of them.", metavar="A,B"
    )
    not_neutral: str | None = option(
        None, "Set apart the flips by these kinds of edit, as in link,phone.", metavar="A,B"
    )
    min_similarity: float | None = option(None, "Least sentence similarity.", least=0, most=1)
    protect: tuple[str, ...] = option((), "Never edit this word. Repeatable.", metavar="WORD")
    protect_pattern: tuple[str, ...] = option((), "Never edit a match.", metavar="REGEX")
    similarity: bool = option(False, "Measure each flip's sentence similarity.", identity=False)
    similarity_model: str = option(SIMILARITY_MODEL, "The sentence encoder behind similarity.")
    seed: int = option(0, "Seeds the sample and the searches.", metavar="S", least=0)


@dataclass(frozen=True, kw_only=True)
class Transport(Options):
    """Speed and cost (these may change on resume)"""

    batch_size: int | None = option(None, "Most texts per call.", metavar="B", least=1)
    workers: int = option(1, "Processes, each with its own model.", metavar="W", least=1)
    ray_address: str | None = option(None, "Run the workers on this Ray cluster.")
    max_texts: int | None = option(None, "Pause once the run has sent this many texts.", least=0)
    fresh: bool = option(False, "Discard the run that --out holds, and start again.")
    concurrency: int = option(4, "Servers: requests in flight.", least=1, most=256)
    rate_limit: float | None = option(None, "Servers: requests per second.", least=0.001)
    retries: int = option(5, "Servers: retries of one request.", least=0, most=20)
    timeout: float = option(60.0, "Servers: seconds to wait for a reply.", least=0.001)
    call_timeout: float | None = option(
        None, "A local model: seconds for one call, after which it is interrupted.", least=0.001
    )
    fail_rows: str | None = option(
        None, "Count these rows as errors without sending them, as in 3,17.", metavar="ROWS"
    )
    api_key_env: str | None = option(
        None, "Servers: the variable that holds the key. Default: WORDFLIP_API_KEY.", metavar="NAME"
    )
    api_key_header: str | None = option(
        None, "Servers: the key's header. Default: Authorization, as a bearer.", metavar="NAME"
    )


RUN_OPTIONS = (AttackOptions, DataOptions, ModelOptions, Transport)
"""The groups that every command with a search takes."""


def names_of(*groups: type[Options]) -> set[str]:
    return {spec.name for group in groups for spec in fields(group)}


def split_options(values: Mapping[str, Any], *groups: type[Options]) -> list[Any]:
    """Divide keyword options among the groups that declare them, and check their types."""
    known = names_of(*groups)
    for name in values.keys() - known:
        hint = did_you_mean(name, known, "docs/reference.md lists them.")
        raise InputError(f"There is no option '{name}'. {hint}")
    return [build_options(group, values) for group in groups]


def build_options(group: type[G], values: Mapping[str, Any]) -> G:
    """Make a group from those of the values that it declares."""
    from pydantic import TypeAdapter, ValidationError

    given = {}
    for spec in fields(group):
        if spec.name in values:
            value = values[spec.name]
            if spec.metadata["metavar"] == "JSON" and isinstance(value, Mapping):
                value = json.dumps(dict(value), default=str)
            if spec.name in ("labels", "label_words"):
                value = _in_class_order(spec.name, value)
            kind: Any = spec.type
            value = _as_flag_value(kind, value)
            try:
                given[spec.name] = TypeAdapter(kind).validate_python(value)
            except ValidationError as error:
                reason = error.errors()[0]["msg"]
                raise InputError(f"Option '{spec.name}' is {value!r}. {reason}.") from None
    return group(**given)


def _in_class_order(option_name: str, names: Any) -> object:
    """List class names in order, from an array, a list, or a config's id2label or label2id."""
    names = names.tolist() if hasattr(names, "tolist") else names
    if isinstance(names, Mapping):
        places = [str(at) for at in range(len(names))]
        for pairs in (names.items(), zip(names.values(), names, strict=True)):
            if (by_place := {str(at): name for at, name in pairs}).keys() == set(places):
                return _in_class_order(option_name, [by_place[at] for at in places])
    if isinstance(names, Mapping | Set) and not isinstance(names, KeysView):
        raise InputError(f"Option '{option_name}' shows no order. List them in the model's order.")
    if isinstance(names, list | tuple | KeysView | ValuesView) and len(names) > 1:
        return [str(name).replace(",", "\\,") for name in names]
    return names


def _as_flag_value(kind: object, value: Any) -> object:
    """Accept Python's natural forms (a dict, an array, a path, a class index) for text options."""
    if kind in (str | None, tuple[str, ...]) and hasattr(value, "tolist"):
        value = value.tolist()
    if kind == tuple[str, ...] and isinstance(value, str | int | float | list | tuple):
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(str(item) if isinstance(item, int | float) else item for item in items)
    if hasattr(value, "__fspath__"):
        return str(value)
    if kind != str | None or value is None:
        return value
    if isinstance(value, Mapping):
        return ",".join(f"{key}={item}" for key, item in value.items())
    in_order = isinstance(value, list | tuple | range | KeysView | ValuesView)
    return ",".join(map(str, value)) if in_order else str(value)
