import pytest

from stylescope.text.cleaning import clean


@pytest.mark.parametrize(
    ("printed", "written"),
    [
        ("In the morn-\ning he left.", "In the morning he left."),
        ("a well-\nknown man, in the morn- \n   ing", "a well-known man, in the morning"),
        ("He said some-\nthing to him-\nself, unfeel-\ningly.", "He said something to himself, unfeelingly."),
        ("to-day and to-\nday", "to-day and to-day"),
        ("Zorblax met Zor-\nblax", "Zorblax met Zorblax"),
        ("his mother-in-\nlaw, an Anglo-\nSaxon", "his mother-in-law, an Anglo-Saxon"),
        ("a 20-\nyear lease, 1914-\n18", "a 20-year lease, 1914-18"),
        ("GOOD MORN-\nING, Mr. Mc-\nDonald", "GOOD MORNING, Mr. McDonald"),
        ("wa\u00ad\nit, wa\u00adit, morn¬\ning, morn\u2010\ning", "wait, wait, morning, morning"),
        ("the morn-\n\n\fing was\n\n\fcold.\n\n\fHe left.", "the morning was\ncold.\n\nHe left."),
        ("the morn-\n\n[Pg 12]\n\ning", "the morning"),
        ("Viens, dit-\nil, peut-\nêtre à la mai-\nson.", "Viens, dit-il, peut-être à la maison."),
        ("là-\nbas, au-\ndessus, dix-\nhuit, donne-\nmoi", "là-bas, au-dessus, dix-huit, donne-moi"),
        ("Das Haus hat eine Tür, die Haus-\ntür.", "Das Haus hat eine Tür, die Haustür."),
        ("Все счаст-\nливые семьи и кто-\nто", "Все счастливые семьи и кто-то"),
        ("o guarda-\n-chuva", "o guarda-chuva"),
    ],
)
def test_a_broken_word_is_rejoined_and_a_compound_keeps_its_hyphen(printed, written):
    assert clean(printed).text == written


def test_a_text_that_breaks_only_its_compounds_keeps_the_hyphen_of_a_new_one():
    known = "an arm-chair and an arm-\nchair. " * 5
    assert clean(known + "up-\nstairs").text.endswith("up-stairs")
    assert clean("He went up-\nstairs").text.endswith("upstairs")


@pytest.mark.parametrize(
    ("edited", "written"),
    [
        ("very glad,[1] he said", "very glad, he said"),
        ("glad [12], he[*] said[A] so.{3} Yes[^4][iv] [2, 3].", "glad, he said so. Yes."),
        ("glad,¹ he said², “so”.¹² It³ is† so", "glad, he said, “so”. It is so"),
        ("One.\n\n[Illustration]\n\n[Illustration: A [big]\nboat.]\n\nTwo.", "One.\n\nTwo."),
        ("He left.[Footnote 3: In 1801.] She [Sidenote: Rain.] stayed.", "He left. She stayed."),
        ("it was [Pg 12] a morn[Pg 13]ing,[1]and\n\n[Page xiv]\n\ncold", "it was a morning, and\ncold"),
        ("teh [sic] end [Transcriber's\nnote: torn] [He errs.—Ed.]", "teh end"),
        ("Il vint [Note 1: En 1801.] tard [N.d.T. : sic].", "Il vint tard."),
        ("Glad,[1] and sad.[2]\n\n[1] A note\nof two lines.\n[2] More.\n\nNext.", "Glad, and sad.\n\nNext."),
        ("glad,[FN#12] and sad[nb 2]", "glad, and sad"),
        ("[T]he man walk[s] bac[k] wit[h] hono[u]r, wh[ich]", "The man walks back with honour, which"),
        ("Glad.¹\n\n¹ A note.", "Glad."),
        ("[1] First [2] second.\n\n[2] Third.", "First second.\n\nThird."),
        ("他来了〔1〕。我走了［2］吗", "他来了。我走了吗"),
        ("吾輩《わがはい》は猫［＃傍点］である", "吾輩は猫である"),
    ],
)
def test_an_editors_marks_are_removed(edited, written):
    assert clean(edited).text == written


@pytest.mark.parametrize(
    "text",
    [
        "You, [said she,] are late [Illustration is not my gift] [Note: I mean it] [1993].",
        '"The man walks, and [I] saw [a] dog," "[I] said [...]"',
        "10 m², 3 km², x² + (a+b)², 10³, E = mc², ¹⁴C, le 1ᵉʳ",
        "我读了《红楼梦》[笑]好。",
        "He stopped--\nand went -\nslowly. I was go-\n\nShe left.",
        "der Ein-\nund Ausgang; pre-\nand post-war",
        "[Footnote 1: never closed, and so not known to end",
        "",
    ],
)
def test_the_authors_own_brackets_powers_and_dashes_stay(text):
    assert clean(text) == (text, 0, 0)
