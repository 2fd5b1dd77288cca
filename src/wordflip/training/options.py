"""The options of `wordflip train`."""

from dataclasses import dataclass

from wordflip.core.options import Options, option


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    """Training"""

    labels: str | None = option(None, "Class names in order, as in negative,positive.")
    epochs: int | None = option(
        None, "Passes over the data. Default: 3, more for a few hundred rows.", least=1
    )
    learning_rate: float | None = option(
        None, "The peak rate. Default: by the model's kind and size.", least=1e-9, most=1
    )
    batch_size: int = option(16, "Texts per step.", metavar="B", least=1)
    max_length: int | None = option(
        None, "Tokens read, in training and after. Default: at most 512.", least=4
    )
    holdout: float = option(0.1, "Share of the first DATA kept for measuring.", least=0, most=0.5)
    seed: int = option(0, "Seeds the sample, the split and training.", metavar="S", least=0)
    device: str | None = option(None, "cpu, cuda or mps. Default: best.")
    trust_remote_code: bool = option(False, "Run a Hub repository's own code.")
