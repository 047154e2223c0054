from stylescope.corpus.sampling import Sampler
from support.corpora import rewriting_table


def test_a_sample_is_even_keeps_rewrites_by_their_sources_and_ignores_the_order():
    table = rewriting_table(n=50).assign(text="Some words.")
    drawn = table.iloc[Sampler(table, 0).texts(70)]
    assert set(drawn["group"].value_counts()) == {10}
    assert set(drawn["source"]) - {""} == set(drawn.query("group == 'Ref'")["id"])
    assert set(table[::-1].iloc[Sampler(table[::-1], 0).texts(70)]["id"]) == set(drawn["id"])
    assert set(table.iloc[Sampler(table, 1).texts(70)]["id"]) != set(drawn["id"])
    assert len(Sampler(table.assign(text="long " * 1000), 0).texts(70)) < 36


def test_of_many_groups_the_classifiers_take_the_imitated_and_the_largest():
    table = rewriting_table(n=3, authors=[f"A{n:03}" for n in range(200)], llms=["x"]).assign(text="Words.")
    table = table[~table["id"].str.fullmatch(r"A(?:0..|1[0-8].)/x/.|A0../0")]
    groups = set(table.iloc[Sampler(table, 0).to_classify(400, withheld=False)]["group"])
    assert len(groups) == 50
    assert groups >= {f"A19{n}{llm}" for n in range(10) for llm in ("", "_x")}
    assert not any(name.startswith("A0") for name in groups)
