"""Audits, attacks and files in other languages."""

import json
import re
import zlib

import numpy as np
import pytest
import toys
from languages.samples import ENGLISH, TEXTS

import wordflip
from wordflip.core.options import DataOptions
from wordflip.data.load import load_data


def by_letter_pairs(texts):
    def margin(text):
        pairs = map(str.__add__, text, text[1:])
        return sum(zlib.crc32(pair.encode()) / 2**31 - 1 for pair in pairs)

    return np.array([[-margin(text), margin(text)] for text in texts]) / 4


def test_a_stray_row_in_another_language_needs_no_model(tmp_path):
    texts = [*(f"{ENGLISH} {at}" for at in range(24)), TEXTS["de"]]
    run = wordflip.run(texts, by_letter_pairs, scores="logits", max_queries=2, out=tmp_path)
    german = run.summary["languages"]["de"]
    assert german["judge"] == "rules" and "slips" in german["families"]
    assert "synonyms" not in german["families"]


def test_each_text_of_a_mixed_file_gets_its_own_language(tmp_path, caplog):
    sent = []

    def model(texts):
        sent.extend(texts)
        return by_letter_pairs(texts)

    texts = [TEXTS["de"], TEXTS["de"].lower(), ENGLISH, TEXTS["ar"], TEXTS["zh"]]
    run = wordflip.audit(texts, model, judge="rules", scores="logits", out=tmp_path)
    languages = run.summary["languages"]
    assert [r.language for r in run.results] == ["de", "de", None, "ar", "zh"]
    assert {code: of["texts"] for code, of in languages.items()} == {
        "de": 2,
        "en": 1,
        "ar": 1,
        "zh": 1,
    }
    assert languages["ar"]["families"] == ["slips", "form", "framing"]
    assert "names" in languages["de"]["families"] and "phrases" in languages["en"]["families"]
    assert sum(of["flipped"] for of in languages.values()) == run.summary["flipped"] > 0
    assert "2 in 'de'" in caplog.text and languages["de"]["judge"] == "rules"
    foreign = [text for text in sent if re.search("(?i)gefä|gefae|[\u0600-\u9fff]{5}", text)]
    assert len(foreign) > 20 and not re.search(
        r"(?i)\b(the|thanks|sent|hello)\b", " ".join(foreign)
    )
    shown = toys.cli("report", tmp_path, env={"COLUMNS": "120"}).stdout
    assert re.search(r"ar +1 +\d of 1 +rules +slips, form, framing", shown)
    assert re.search(
        r"(?s)>ar<.{0,300}slips, form, framing", (tmp_path / "report.html").read_text()
    )


@pytest.mark.parametrize(
    ("candidates", "said"), [("natural", "left as they are"), ("wordnet", "may get English")]
)
def test_attack_warns_when_english_candidates_meet_another_language(candidates, said):
    with pytest.warns(UserWarning) as caught:
        run = wordflip.run([TEXTS["de"], ENGLISH], by_letter_pairs, candidates=candidates)
    assert any(said in str(each.message) and "'de'" in str(each.message) for each in caught)
    assert (run.results[0].status == "nothing_to_edit") == (candidates == "natural")


def test_a_named_language_brings_its_own_candidates():
    result = wordflip.attack(
        TEXTS["fr"], by_letter_pairs, language="fr", judge="rules", scores="logits"
    )
    assert result.flipped and result.language == "fr"


def test_harden_works_in_the_language_of_its_rows(tmp_path):
    train = [(f"{TEXTS['de']} Kapitel {at}", at % 2) for at in range(6)]
    test = [
        (text, int(by_letter_pairs([text]).argmax())) for text in (TEXTS["de"], TEXTS["de"].upper())
    ]
    with pytest.warns(UserWarning, match="Nothing was gained"):
        options = {"judge": "rules", "scores": "logits", "max_queries": 5}
        result = wordflip.harden(train, by_letter_pairs, test=test, out=tmp_path, **options)
    assert result.model is by_letter_pairs
    guard = result.hardened_model.guard
    assert guard("Die Geschcihte ist wunderbar") == "Die Geschichte ist wunderbar"
    rows = [json.loads(line)["text"] for line in (tmp_path / "augmented.jsonl").open()]
    assert len(rows) > len(train) and not re.search(
        r"(?i)\b(the|thanks|sent|hello)\b", " ".join(rows)
    )


@pytest.mark.parametrize(
    ("code", "encoding", "header"),
    [
        ("de", "cp1252", "Kategorie;Satz\r\n"),
        ("fr", "iso-8859-15", "étiquette;avis\r\n"),
        ("pt", "latin-1", ""),
        ("zh", "gb18030", "标签;文本\r\n"),
        ("zh", "gbk", ""),
        ("ja", "shift_jis", "区分;感想\r\n"),
        ("ja", "euc-jp", ""),
        ("ko", "euc-kr", ""),
        ("ar", "cp1256", ""),
        ("th", "cp874", ""),
        ("ru", "koi8-r", ""),
    ],
)
def test_a_file_opens_in_its_languages_usual_encoding(code, encoding, header, tmp_path):
    rows = [(f"{TEXTS[code]}{',' * (at % 3)}{at}", at % 2) for at in range(8)]
    path = tmp_path / "data.csv"
    path.write_bytes(
        (header + "".join(f"{label};{text}\r\n" for text, label in rows)).encode(encoding)
    )
    assert [
        (e.text, e.label) for e in load_data(path, DataOptions(encoding=encoding)).examples
    ] == rows
    with pytest.raises(wordflip.InputError, match=r"--encoding.*gb18030"):
        load_data(path, DataOptions())
