"""Training holds out by source row: a flip stays on the side of the text that it was made from."""

import random

import pytest

from wordflip.core.options import DataOptions
from wordflip.training.corpus import load_corpus
from wordflip.training.options import TrainOptions


def rows_and_flips(length, changes, words, gap=" "):
    """Also the row that each text comes from."""
    rng, rows, flips, source = random.Random(0), [], [], {}
    for at in range(200):
        text = rng.sample(words, length)
        rows.append((gap.join(text), at % 2))
        for place in rng.sample(range(length), changes):
            text[place] = rng.choice(words)
        flips.append((gap.join(text), at % 2))
        source |= {rows[-1][0]: at, flips[-1][0]: at}
    return rows, flips, source


def split(*sources):
    return load_corpus(sources, DataOptions(), TrainOptions()).split(0.2, seed=1)


WORDS = [f"w{n}" for n in range(900)]
CHARACTERS = [chr(0x4E00 + n) for n in range(900)]


@pytest.mark.parametrize("shape", [(4, 2, WORDS), (40, 12, WORDS), (12, 3, CHARACTERS, "")])
def test_only_the_flips_of_held_out_rows_are_left_out(shape):
    rows, flips, source = rows_and_flips(*shape)
    training, held_out = split(rows, flips)
    assert held_out == split(rows)[1]
    assert not {source[row.text] for row in training} & {source[row.text] for row in held_out}
    assert (len(training), len(held_out)) == (320, 40)


def test_flips_added_to_the_same_file_stay_with_their_rows():
    rows, flips, source = rows_and_flips(12, 3, WORDS)
    training, held_out = split(rows + flips)
    assert not {source[row.text] for row in training} & {source[row.text] for row in held_out}
    assert (len(training), len(held_out)) == (320, 80)


@pytest.mark.parametrize("one_file", [False, True])
def test_a_short_text_with_most_words_swapped_is_still_a_copy(one_file):
    rows = [(f"a{n} , b{n} c{n} .", n % 2) for n in range(100)]
    flips = [(f"x{n} , y{n} c{n} .", n % 2) for n in range(100)]
    training, held_out = split(rows + flips) if one_file else split(rows, flips)
    kept, held = ({row.text.split()[3] for row in side} for side in (training, held_out))
    assert (len(kept), len(held), len(training)) == (80, 20, 160)


def test_texts_from_one_template_are_not_all_held_out():
    training, held_out = split([(f"please book a table for {n} people", n % 2) for n in range(100)])
    assert (len(training), len(held_out)) == (80, 20)


def test_a_file_with_splits_gives_its_train_split(tmp_path):
    (tmp_path / "a.json").write_text('{"test": [["c", 0]], "train": [["a", 0], ["b", 1]]}')
    assert split(tmp_path / "a.json")[0] == [("a", 0), ("b", 1)]
