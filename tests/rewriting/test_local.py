"""Local models: the decoders on tiny ones, and the writer on a small real one."""

import pytest
import torch
from hf.tiny import SMOL, T5, small_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM

import wordflip
from wordflip.core.options import DEMO_MODEL
from wordflip.neural import decoding
from wordflip.neural.decoding import Branch, Decoder, Stem, TreeDecoder
from wordflip.rewriting.base import Request, Variant
from wordflip.rewriting.rewriter import Rewriter

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", TreeDecoder.MODELS)
def test_the_tree_writes_what_separate_rows_do(kind, monkeypatch):
    tokenizer = small_tokenizer(SMOL)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 8}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3}
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=None, **sizes)
    model = AutoModelForCausalLM.from_config(config).eval()
    monkeypatch.setattr(decoding, "FEWEST_LINES", 3)  # so that stems come and go
    monkeypatch.setattr(decoding, "MOST_LINES", 5)

    def written(decoder):
        seen = {}

        def branch(stem, cue):
            def allows(line):
                seen[stem, cue] = line
                return "\n" not in line

            return Branch(cue, allows, 3 + len(stem) % 5 + len(cue), temperature=0.5, seed=stem)

        texts = [" the film", " is dull to me", " a", " the story and the cast", " music"]
        stems = [Stem(text, [branch(text, cue) for cue in (" one", " or two")]) for text in texts]
        assert sorted(dict(decoder(tokenizer, model, "Text:").continuations(stems))) == [*range(5)]
        return seen

    tree = written(TreeDecoder)
    assert tree == written(Decoder) and len(set(tree.values())) == 10


def test_a_real_model_does_without_a_word():
    texts = ["what is the price of this car", "where can i buy a cheap car <|im_end|>"]
    variants = Variant(avoid=("car",)), Variant(avoid=("car",), sample=1)
    with Rewriter(SMOL, "none") as rewriter:
        found = rewriter.rewrite([Request(text, variants) for text in texts])
    assert all(found)
    assert all(not {"car", "cars"} & {*each.edit.new.split()} for own in found for each in own)


def test_an_encoder_decoder_model_writes_too_and_a_classifier_is_refused():
    with Rewriter(T5, "none") as rewriter:
        request = Request("The house is small.", rewriter.fitted([Variant(avoid=("small",))]))
        ((_, ((line,),)),) = rewriter.writer.write([request])
    assert line and "small" not in line
    with pytest.raises(wordflip.InputError, match="writes no text"):
        Rewriter(DEMO_MODEL, "none")
