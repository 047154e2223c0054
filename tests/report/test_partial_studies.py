"""The report on a corpus or settings that allow only some of the analyses."""

import pytest

from support.studies import page, study_vectors

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("settings", "sections", "words"),
    [
        ({"authors": ["Ann"], "texts": 1}, "", "could not be tested"),
        ({"authors": ["Ann"]}, "maps", "the texts of Ann lie"),
        ({"texts": 2, "models": ["m"]}, "style purity", "the model m"),
        ({"authors": [f"A{i}" for i in range(45)], "texts": 1}, "maps", "15 further groups"),
        ({"constant": True, "spaces": ["full"]}, "style sensitivity purity", "the feature does not vary"),
        ({"analyses": ["purity"], "spaces": ["umap3"]}, "maps purity", "the 3-D UMAP space"),
        (
            {
                "generators": ["gpt"],
                "reference": "Ref",
                "design": "triplets",
                "models": ["m"],
                "features": ["f"],
            },
            "style style_probes maps sensitivity fidelity purity",
            "the triplet design",
        ),
        (
            {"generators": ["a", "b"], "spaces": ["full"]},
            "style style_probes sensitivity ranking fidelity purity",
            "compared in pairs",
        ),
    ],
)
def test_a_partial_study_shows_what_it_has(settings, sections, words, tmp_path):
    document = page(study_vectors(**settings), tmp_path)
    always = {"findings", "dispersion", "notices", "models", "methods"}
    assert set(document.xpath("//section/@id")) - always == set(sections.split())
    assert words in document.body.text_content()
