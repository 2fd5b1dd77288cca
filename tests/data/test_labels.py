"""From the data's labels to the model's classes."""

import pytest

from wordflip import InputError
from wordflip.core.options import DataOptions
from wordflip.data.labels import class_index, resolve_labels, resolve_presence
from wordflip.data.load import load_data

SST, BARE, TAGS = ("NEGATIVE", "POSITIVE"), ("0", "1"), ("toxic", "insult", "threat")


def data(labels):
    return load_data([("A text.", label) for label in labels], DataOptions())


@pytest.mark.parametrize(
    ("labels", "classes", "label_map", "expected"),
    [
        ([" positive ", "Negative", "1.0", 0, 1.0], SST, None, [1, 0, 1, 0, 1]),
        (["pos", "NEG", "LABEL_1"], SST, None, [1, 0, 1]),
        (["positive", "negative"], ("POS", "NEU", "NEG"), None, [0, 2]),
        (["Positive", "neg"], BARE, None, [1, 0]),
        (["pos"], ("LABEL_0", "LABEL_1"), None, [1]),
        (["neutral", "positive"], ("0", "1", "2"), None, [1, 2]),
        (["spam", "ham"], (*BARE, "(other)"), None, [1, 0]),
        ([True, False], ("clean", "toxic"), None, [1, 0]),
        ([True, False], ("true", "false"), None, [0, 1]),
        (["sci tech", "A-"], ("A+", "A-", "Sci/Tech"), None, [2, 1]),
        ([1, 2], ("1", "2"), None, [0, 1]),
        ([0, 1], ("1", "2"), None, [0, 1]),
        ([-1, 1], ("-1", "1"), None, [0, 1]),
        ([1, 2], ("1", "2"), "1=1,2=0", [1, 0]),
        ([-1, 1], BARE, "-1=0", [0, 1]),
        ([-1, 1], BARE, None, [0, 1]),
        (["-1", "+1"], SST[::-1], None, [1, 0]),
        ([-1, 1], ("1", "-1"), None, [1, 0]),
        (["__label__pos", "__label__0", [1]], SST, None, [1, 0, 1]),
        (["pos", "neg"], ("__label__pos", "__label__neg"), None, [0, 1]),
        ([1, 2], ("__label__2", "__label__1"), None, [1, 0]),
        (["a"], SST, "__label__a=1", [1]),
        ([1, 2, 5], SST, "1=neg, 2.0=neg, 5=Positive", [0, 0, 1]),
        (["bad, really", "<=50K"], BARE, "<=50K=1,BAD, really=0", [0, 1]),
    ],
)
def test_labels_find_their_class(labels, classes, label_map, expected):
    assert resolve_labels(data(labels), classes, label_map) == expected


@pytest.mark.parametrize(
    ("labels", "classes", "label_map", "message"),
    [
        ([0, 2, 2, 0.5], SST, None, "2 in rows 1, 2; '0.5' in row 3"),
        (["pos", "positively", "?"], SST, None, "'positively' in row 1; '\\?' in row 2"),
        (["pos", "neg"], ("0", "1", "2", "3"), None, "--labels"),
        (["keep", "block"], BARE, None, "--labels 'block,keep'"),
        (["positive"], ("ham", "spam"), None, "classes are: ham, spam"),
        (["a"], SST, "a=happy", "--label-map is 'happy'"),
        (["a"], SST, "a:1", "Cannot read --label-map"),
        ([-1, 0, 1], SST, None, "-1 in row 0.*--label-map.*--skip-label"),
        ([-1, -1], SST, None, "-1 in rows 0, 1"),
        ([-1, 1], TAGS, None, "-1 in row 0"),
        ([7] * 50, SST, None, "and 40 more"),
    ],
)
def test_unknown_labels_are_named(labels, classes, label_map, message):
    with pytest.raises(InputError, match=message):
        resolve_labels(data(labels), classes, label_map)


@pytest.mark.parametrize(
    ("labels", "label_map", "expected"),
    [
        ([1, 0, "1.0", True, "no"], None, [1, 0, 1, 1, 0]),
        ([["toxic", "Insult"], [], ["threat"]], None, [1, 0, 0]),
        (["insult", "toxic; insult", "['threat', 'toxic']", "none"], None, [1, 1, 0, 0]),
        ([[0, 1, 0], [1.0, 0.0, 1.0]], None, [1, 0]),
        ([[1], [0, 2], []], None, [1, 0, 0]),
        ([0, 1, 2], None, [0, 1, 0]),
        (["insult", "clean"], "clean=0", [1, 0]),
        ([0, 1], "0=1,1=0", [1, 0]),
    ],
)
def test_labels_under_goal_label(labels, label_map, expected):
    assert resolve_presence(data(labels), TAGS, 1, label_map) == expected


def test_unknown_labels_under_goal_label_are_named():
    with pytest.raises(
        InputError, match=r"-1 in row 1; a blank in row 2; '\[toxic, rude\]' in row 3"
    ):
        resolve_presence(data([1, -1, None, ["toxic", "rude"]]), TAGS, 0, None)


def test_a_flag_names_a_class_as_a_label_does():
    assert [class_index(name, SST, "--target") for name in ("pos", "0", 1)] == [1, 0, 1]
    with pytest.raises(InputError, match=r"--target is '2'.*NEGATIVE, POSITIVE"):
        class_index("2", SST, "--target")


def test_the_whole_file_says_what_minus_one_means():
    def first_row(labels):
        return load_data([("A text.", label) for label in labels], DataOptions(first=1))

    assert resolve_labels(first_row([-1, 1]), SST, None) == [0]
    with pytest.raises(InputError, match="--label-map"):
        resolve_labels(first_row([-1, 1, 0]), SST, None)
