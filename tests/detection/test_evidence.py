"""Each measure against a plain formula."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stylescope import InputError
from stylescope.analyses.detection import lexical
from stylescope.analyses.detection.known import known_passages
from stylescope.analyses.detection.language_model import LanguageModel
from stylescope.methods import calibration
from stylescope.runtime.cache import Cache
from stylescope.runtime.log import Log
from stylescope.text.passages import cut, first_words
from support.voices import library, write


@pytest.mark.parametrize("seed", range(5))
def test_passages_have_one_length_and_leave_no_gap(seed):
    words = write("Ann", 100 + 137 * seed, seed).split()
    passages = list(cut(" ".join(words), 100, 0.1))
    assert all(text.split() == words[start : start + 100] for start, text in passages)
    starts = [start for start, _ in passages]
    assert starts[0] == 0 and 0 <= len(words) - starts[-1] - 100 < 10
    assert all(0 < after - before <= 100 for before, after in pairwise(starts))
    assert all(words[start - 1][-1] in ".!?" for start in starts[1:-1])


def test_unspaced_scripts_are_cut_by_characters():
    assert first_words("春眠不覺曉，處處聞啼鳥。", 6) == "春眠不覺曉，處"


def test_a_work_stays_in_one_fold_and_the_sample_spreads_over_works():
    known = known_passages(library(["Ann"], works=7, words=1500).assign(generator=""), 100, 0, Log())
    assert (known.groupby("work")["fold"].nunique() == 1).all() and known["fold"].nunique() == 5
    assert set(known.loc[known["turn"] < 28, "work"].value_counts()) <= {3, 4, 5}


def test_phrasing_and_delta_match_their_formulas():
    texts = [write("Ann", 40, seed).lower().translate(str.maketrans("", "", ".!?")) for seed in range(9)]
    texts[-1] += " unheard of"
    tokens, own = lexical.Tokens(texts, "en"), np.arange(9) < 8
    singles = Counter(word for text in texts[:8] for word in text.split())
    pairs = Counter(pair for text in texts[:8] for pair in pairwise(["", *text.split()]))
    surprisals = []
    for before, word in pairwise(["", *texts[-1].split()]):
        chance = (singles[word] + 0.1) / (singles.total() + 5000)
        if after := [n for pair, n in pairs.items() if pair[0] == before]:
            chance = (max(pairs[before, word] - 0.75, 0) + 0.75 * len(after) * chance) / sum(after)
        surprisals.append(-math.log(chance))
    assert_allclose(lexical.phrasing(tokens, own, ~own), np.mean(surprisals))

    counts = np.array([[text.split().count(word) for word in singles] for text in texts])
    z = (counts[-1] - counts[:8].mean(axis=0)) / counts[:8].std(axis=0)
    assert_allclose(lexical.delta(tokens, own, ~own), np.abs(z).mean())
    assert lexical.unused_words(tokens, own @ tokens.counts > 0, np.array([8]))[0] == "unheard"


def test_a_name_is_no_evidence():
    texts = ["She met Emma and left.", "She met Emma and ran.", "She met Pip and ran."]
    own = np.array([True, False, False])
    first, second = lexical.phrasing(lexical.Tokens(texts, "en"), own, ~own)
    assert first == second


def test_the_threshold_holds_the_rate_and_agrees_with_p():
    random, passed = np.random.default_rng(0), []
    for _ in range(400):
        held_out, new = random.exponential(size=(2, 200))
        limit = calibration.threshold(held_out, 0.01)
        passed.append(np.mean(new > limit))
        assert (calibration.p_value(new.max(), held_out) <= 0.01) == (new.max() > limit)
    assert np.mean(passed) == pytest.approx(2 / 201, abs=0.0015)
    assert np.isnan(calibration.threshold(held_out[:98], 0.01))
    assert calibration.threshold(held_out[:99], 0.01) == held_out[:99].max()


def test_the_spread_at_a_length_is_that_of_simulated_books():
    random = np.random.default_rng(0)
    scores = 0.4**0.5 * random.normal(size=(4000, 1)) + 0.6**0.5 * random.normal(size=(4000, 12))
    correlation = calibration.neighbour_correlation(scores[:, :2].ravel(), np.arange(8000) // 2)
    assert calibration.spread_of_mean(correlation, 12) == pytest.approx(scores.mean(axis=1).std(), rel=0.05)


def test_the_language_model_agrees_with_torch_and_is_cached(tiny_lm, tmp_path):
    import torch
    import transformers

    texts, log = ["a short one", "and a longer one, that spells <s> as text"], Log()
    records = LanguageModel(tiny_lm, "cpu", Cache(tmp_path), log).read(texts)
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_lm)
    vocabulary = transformers.AutoTokenizer.from_pretrained(tiny_lm).get_vocab()
    for text, record in zip(texts, records, strict=True):
        ids = torch.tensor([[0, *(vocabulary[character] for character in text)]])
        with torch.no_grad():
            output = model(ids, labels=ids)
        next_token = torch.distributions.Categorical(logits=output.logits[0, :-1])
        variance = (next_token.probs * (next_token.logits + next_token.entropy()[:, None]) ** 2).sum(dim=1)
        assert record["surprisal"].mean() == pytest.approx(output.loss.item(), rel=1e-4)
        assert_allclose(record["entropy"], next_token.entropy(), rtol=1e-4)
        assert_allclose(record["variance"], variance, rtol=1e-3)
        assert record["end"].tolist() == list(range(1, len(text) + 1))

    again = LanguageModel(tiny_lm, "cpu", Cache(tmp_path), later := Log()).read(texts)
    assert log.seconds and not later.seconds and all(map(np.array_equal, again, records))


def test_an_encoder_is_refused_as_a_language_model(tiny_lm, tmp_path):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=110, **sizes)).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_lm).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not trained to predict the next word"):
        LanguageModel(str(tmp_path), "cpu", None, Log()).read(["a text"])
