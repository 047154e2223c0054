import pytest

from stylescope.runtime.direction import isolate_names


def shown(text, names=None):
    return isolate_names(text, names).replace("\u2068", "[").replace("\u2069", "]")


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("Ann\u202eBo is near Cy.", ["Ann\u202eBo", "Ann"], "[Ann\u202eBo\u202c] is near Cy."),
        ("\u202c\u202bAnn is near.", ["\u202c\u202bAnn"], "[\u202c\u202bAnn\u202c] is near."),
        ("A\u2069\u2067\u202eB is near.", ["A\u2069\u2067\u202eB"], "[A\u202eB\u202c] is near."),
        ("לוי, רות, علي (0.45)", ["לוי, רות", "לוי", "علي"], "[לוי, רות], [علي] (0.45)"),
        ("בלוי אחר, ועוד", ["לוי"], "בלוי אחר, ועוד"),
        ("Cannot read 'O'Ann\u202e.txt': gone.", None, "Cannot read '[O'Ann\u202e.txt\u202c]': gone."),
        ("Ann\u202e's texts are in 'x'.", ["Ann\u202e"], "[Ann\u202e\u202c]'s texts are in 'x'."),
        ("Ann\u202eBo has 2 texts.", None, "AnnBo has 2 texts."),
        ("רות לוי, علي: 2 texts", None, "[רות לוי], [علي]: 2 texts"),
        ("'Καβάφης\x1b[8m' and 鲁迅", None, "'Καβάφης[8m' and 鲁迅"),
    ],
)
def test_a_name_cannot_turn_its_sentence_round(text, names, expected):
    assert shown(text, names) == expected
    assert shown(isolate_names(text, names), names) == expected
