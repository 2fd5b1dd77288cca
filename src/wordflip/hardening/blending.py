"""Chooses how far a retrained transformer's weights go back towards the original's.

The average of the two, as in WiSE-FT (Wortsman et al., 2022), restores the clean accuracy that
training on edits wears down.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from wordflip.hardening.augmenter import Scorer
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.material import Material, Remedy, Training
from wordflip.hardening.set_aside import TOLERANCE, SetAside, Unseen, probes_of, record_messages
from wordflip.hardening.teaching import Taught
from wordflip.training.trainer import Trainer

ORIGINAL_SHARES = (0.3, 0.5, 0.7)
"""In order of preference, as the rows set aside cannot show what is gained under attack."""
CLEARLY = 0.05
"""The p-value at which a blend is worse. The original has an edge, as it has seen the rows."""


def blend(
    trainer: Trainer,
    original: Mapping[str, torch.Tensor],
    score: Scorer,
    material: Material,
    rows: Sequence[LabelledRow],
    unseen: int,
    taught: Taught | None,
) -> Training:
    """Set the weights to the first blend that is no worse than the best, on `rows`."""
    trained = {name: w.detach().to("cpu", copy=True) for name, w in trainer.weights.items()}
    probes = probes_of(rows, material)
    texts = [*probes, *(message.text for message in material.messages[:unseen])]

    def set_weights(share: float) -> None:
        for name, weight in trainer.weights.items():
            weight.detach().copy_(trained[name].lerp(original[name], share))

    shares = ORIGINAL_SHARES if material.options.edits else (0.0,)
    on_rows, on_messages = {}, {}
    for at, share in enumerate((1.0, *shares)):
        material.observer.following_up("Comparing blends", at, 1 + len(shares))
        set_weights(share)
        on_rows[share], on_messages[share] = np.split(score(texts), [len(probes)])
    aside = SetAside(np.array([row.label for row in rows]), on_rows[1.0], material.threshold)
    changes = {share: aside.change(aside.nothing, logits) for share, logits in on_rows.items()}
    best = on_rows[max(changes, key=lambda share: changes[share].after)]
    fitting = (s for s in shares if not aside.change(best, on_rows[s]).falls(CLEARLY, TOLERANCE))
    set_weights(chosen := next(fitting, shares[-1]))

    names = {share: f"training, blended with {share:.0%} of the original" for share in shares}
    training = Training(set_aside=changes[chosen])
    training.remedies = [
        Remedy(name=names.get(share, "nothing"), accuracy=change.after, kept=share == chosen)
        for share, change in changes.items()
    ]
    messages = taught and Unseen(on_messages[1.0], on_messages[chosen], taught.in_scope)
    if (head := trainer.head) and not material.job.attack.goal_label:  # or it moves the cut-off
        training.sharpness = replace(aside, unseen=messages).matching_sharpness(on_rows[chosen])
        for weight in head.parameters():
            weight.detach().mul_(training.sharpness)
    if messages:
        record_messages(training, material, messages, range(unseen, len(material.messages)))
    return training
