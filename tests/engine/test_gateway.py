"""Counting, caching and the containment of a model's faults."""

import math
import sys
from contextlib import suppress

import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st

from wordflip.core.errors import InputError, RetryLater, RunStopped
from wordflip.core.options import Transport
from wordflip.engine.cache import DiskCache
from wordflip.engine.gateway import GIVE_UP_AFTER, Gateway
from wordflip.engine.meter import Meter, Paused
from wordflip.victims.base import Victim, VictimInfo
from wordflip.victims.scores import Failure


class Model(Victim):
    def __init__(self, function=toys.logits, remote=False):
        self.info = VictimInfo(name="toy", fingerprint="toy", remote=remote)
        self.function = function
        self.sizes = []

    def score(self, texts):
        self.sizes.append(len(texts))
        return self.function(texts)


def fails_on_poison(texts):
    if any("poison" in text for text in texts):
        raise ValueError("poisoned")
    return toys.logits(texts)


def door(model, cap=None, cache=None, **transport):
    return Gateway(model, Transport(**transport), Meter(cap=cap), cache)


TEXTS = st.lists(st.sampled_from([f"{w} {n}" for w in ("good", "bad", "poison") for n in range(9)]))


@settings(derandomize=True, deadline=None, database=None)
@given(TEXTS, st.integers(1, 12), st.none() | st.integers(0, 30), st.booleans())
def test_every_text_sent_is_counted_and_only_those_at_fault_fail(texts, batch_size, cap, remote):
    model = Model(fails_on_poison, remote)
    gateway = door(model, cap, batch_size=batch_size)
    with suppress(Paused):
        for text, row in zip(texts, gateway.rows(texts), strict=True):
            expected = toys.logits([text]).tolist()[0]
            assert row == (Failure("ValueError: poisoned") if "poison" in text else expected)
    assert gateway.meter.sent == sum(model.sizes) <= (math.inf if cap is None else cap)


def test_out_of_memory_halves_the_batch_for_good():
    def small(texts):
        if len(texts) > 8:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return toys.logits(texts)

    model, texts = Model(small), [f"good {n}" for n in range(128)]
    assert door(model).rows(texts) == toys.logits(texts).tolist()
    assert model.sizes == [64, 32, 16, *[8] * 16]


def test_a_model_that_exits_fails_its_texts_and_not_the_process():
    assert door(Model(lambda texts: sys.exit(0))).rows(["good"]) == [Failure("SystemExit: 0")]


def test_many_failures_stop_the_run_only_if_the_model_is_down():
    model = Model(fails_on_poison)
    gateway = door(model)
    gateway.rows(["good"])
    rows = gateway.rows([f"poison {n}" for n in range(3 * GIVE_UP_AFTER)])
    assert set(rows) == {Failure("ValueError: poisoned")}
    model.function = lambda texts: 1 / 0
    with pytest.raises(RunStopped, match=r"in a row.*ZeroDivisionError"):
        gateway.rows([f"good {n}" for n in range(3 * GIVE_UP_AFTER)])


def test_a_wrong_shape_ends_the_run_at_first_and_fails_one_text_later():
    def odd(texts):
        return [] if "odd" in texts else toys.logits(texts)

    with pytest.raises(InputError, match="Expected one row"):
        door(Model(odd)).rows(["odd"])
    gateway = door(Model(odd))
    gateway.rows(["good"])
    assert [type(row) for row in gateway.rows(["odd", "bad"])] == [Failure, list]


def test_retries_count_unless_the_texts_never_left():
    faults = [RetryLater("429", after=0), RetryLater("refused", after=0, reached=False)]

    def busy(texts):
        if faults:
            raise faults.pop()
        return toys.logits(texts)

    gateway = door(Model(busy, remote=True))
    gateway.rows(["good", "bad", "dull"])
    assert gateway.meter.sent == 6


def test_what_a_pause_has_paid_for_is_not_paid_for_again(tmp_path):
    model, texts = Model(), [f"good {n}" for n in range(10)]
    with pytest.raises(Paused, match="--max-texts 7"):
        door(model, 7, DiskCache(tmp_path / "cache", "toy")).rows(texts)
    rows = door(model, 3, DiskCache(tmp_path / "cache", "toy")).rows(texts)
    assert (rows, model.sizes) == (toys.logits(texts).tolist(), [7, 3])
    assert DiskCache(tmp_path / "cache", "another model").get(texts) == {}


def test_a_nan_is_asked_for_again(tmp_path):
    model = Model(lambda texts: [[math.nan, 1.0]])
    gateway = door(model, cache=DiskCache(tmp_path / "cache", "toy"))
    gateway.rows(["good"])
    model.function = toys.logits
    assert gateway.rows(["good"]) == toys.logits(["good"]).tolist()


def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "cache").write_bytes(b"not a database" * 100)
    with pytest.raises(RunStopped, match="delete that file"):
        DiskCache(tmp_path / "cache", "toy")
