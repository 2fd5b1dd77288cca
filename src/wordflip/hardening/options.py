"""The options of `wordflip harden`, besides those of its audits."""

from dataclasses import dataclass
from typing import Literal

from wordflip.core.options import Options, option

TEST_ROWS, AUDITED_ROWS = 1000, 200
"""The verdict takes more rows than the audits, as a small change in accuracy has to show."""


@dataclass(frozen=True, kw_only=True)
class HardenOptions(Options):
    """Hardening"""

    method: Literal["auto", "retrain", "guard"] = option(
        "auto", "auto: retrain a transformer or a scikit-learn pipeline, and guard any other."
    )
    train_rows: int | None = option(
        None, "Train on N rows of TRAIN, drawn by --seed. Default: all.", least=2
    )
    epochs: int | None = option(
        None, "Transformers: passes over TRAIN. Default: by its size.", least=1
    )
    learning_rate: float | None = option(
        None, "Transformers: the peak rate. Default: by the model's size.", least=1e-9, most=1
    )
    train_batch_size: int = option(32, "Transformers: rows per step.", metavar="B", least=1)
    consistency: float = option(
        4.0,
        "Transformers: the weight of answering a text and its copy alike.",
        least=0,
        setting=True,
    )
    rounds: int = option(3, "scikit-learn: copies of each row, for each remedy.", least=1)
    hardest_of: int | None = option(
        None,
        "Transformers: train on the hardest of this many copies of a row (2).",
        least=1,
        most=64,
        setting=True,
    )
    edits: bool = option(True, "Without edits, the same training is a control.", setting=True)
    max_accuracy_drop: float | None = option(
        None,
        "Exit 1 if clean accuracy falls by more. Default: 0.015, unless it is a row or two.",
        least=0,
        most=1,
        identity=False,
    )
