"""The rates and examples that an audit's findings are made of."""

from pydantic import BaseModel


class Rate(BaseModel):
    """A rate with its confidence interval. The shares are None where it applies to no row."""

    applies_to: int
    flipped: int
    rate: float | None
    low: float | None
    high: float | None
    errors: int = 0
    """Texts on which the model failed. They are not among those that it applies to."""


class Shown(BaseModel):
    id: int
    text: str
    adversarial: str
