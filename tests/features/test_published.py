"""Our features against those that Icard et al. released for the 864 imitations."""

import string

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def published(data):
    table = pd.read_excel(data / "stylogen/Results/stylo_terreau_df.xlsx").query("genAI != 'No'")
    folder = data / "stylogen/Texts/STYLE_GEN"
    table["text"] = [
        (folder / f"{row.author}_{row.genAI}_GEN".upper() / row.id).read_text(encoding="utf-8")
        for row in table.itertuples()
    ]
    assert len(table) == 864
    return table.rename(columns={"Indexes": "Entropy"}).reset_index(drop=True)


def spearman(ours, theirs):
    return ours.corr(theirs, method="spearman")


def test_structural_and_entropy_rank_the_texts_alike(features, published):
    ours = features(published["text"].tolist(), "fr")
    assert spearman(ours["Structural"], published["Structural"]) >= 0.96
    assert spearman(ours["Entropy"], published["Entropy"]) >= 0.99


def test_published_tag_follows_sentence_length(features, published):
    ours = features(published["text"].tolist(), "fr")
    assert spearman(ours["sentence_length"], published["TAG"]) >= 0.7


def test_published_letters_lacks_accented_letters_and_a_i_o(published):
    kept = set(string.ascii_lowercase) - set("aio")
    share = published["text"].map(
        lambda text: sum(letter in kept for letter in text.lower()) / sum(map(str.isalpha, text))
    )
    assert spearman(share, published["Letters"]) >= 0.9


def test_ner_ranks_a_sample_of_the_texts_alike(features, installed, published):
    installed("fr")
    sample = published[::12].reset_index(drop=True)
    assert spearman(features(sample["text"].tolist(), "fr", ["NER"])["NER"], sample["NER"]) >= 0.75
