"""Puts the sections on one page, with the answers at the top."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import escape

from stylescope.report import wording
from stylescope.report.kept_figures import KeptFigures
from stylescope.report.saving import Saved, save_figures
from stylescope.report.section import Answer, Question, Section, Subject
from stylescope.report.study import Study
from stylescope.runtime.direction import isolate_names

_FILTERS = "number measure p_value percent count series space_label space_name"
_SCRIPT = Path(__file__).with_name("templates") / "explore.js"
_MOST_ON_TEXTS = 4
_BEFORE_EMBEDDINGS = 2  # so that the finding on the models is among those that the terminal prints


class Report:
    """Takes the sections in the page's order.

    `answers` has a plain sentence for each question that they answer, and `findings` the chief ones in full.
    """

    def __init__(self, study: Study, sections: Sequence[Section]) -> None:
        self._study, self._sections = study, sections
        self.figures = {name: draw for section in sections for name, draw in section.figures.items()}
        # Where the texts were studied, there is room only for the chief finding of a few sections.
        told = [section for section in sections if section.findings]
        on_texts = [section for section in told if section.subject is Subject.TEXTS]
        on_embeddings = [section for section in told if section.subject is Subject.EMBEDDINGS]
        self._abridged = bool(on_texts)
        if self._abridged:
            chief = on_texts[:_MOST_ON_TEXTS]
            chief[_BEFORE_EMBEDDINGS:_BEFORE_EMBEDDINGS] = on_embeddings[:1]
            opening = [section.findings[0] for section in chief]
        else:
            opening = [finding for section in told for finding in section.findings]
        opening += [caveat for section in sections for caveat in section.caveats]
        self.findings = [isolate_names(finding, study.names()) for finding in opening] or [
            "Nothing could be concluded from this corpus; the warnings and notes say why."
        ]

        self._answered = _best_answers(sections)
        self.answers = {
            answer.question.value: isolate_names(answer.sentence, study.names())
            for answer, _ in self._answered
        }

    def write(self, folder: Path, kept: KeptFigures | None = None) -> None:
        """Write `report.html`, and each figure under `figures/`. Those in `kept` are not drawn again."""
        (folder / "report.html").write_bytes(self.page(folder / "figures", kept))

    def page(self, figures_folder: Path | None, kept: KeptFigures | None) -> bytes:
        """Return the page, which holds its figures. They are also saved in the folder, if one is given."""
        templates = Environment(
            loader=PackageLoader("stylescope.report"),
            autoescape=True,
            optimized=False,  # Each template is rendered once.
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {name: getattr(wording, name) for name in _FILTERS.split()}
        templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        methods: list[str] = []
        # As an image, an SVG can run nothing and shares no ids with the page.
        saved = save_figures(self.figures, figures_folder, kept)
        images = {
            name: f"data:image/svg+xml;base64,{b64encode(own.svg).decode()}" for name, own in saved.items()
        }
        templates.globals |= {
            "study": self._study,
            "run": self._study.run,
            "images": images,
            "methods": methods,
            # The macro `figure` leaves the description and caption of an answer's figure here.
            "at_top": {answer.figure: {} for answer, _ in self._answered if answer.figure},
        }
        terms, shown = [], []
        for section in self._sections:
            if section.template:
                template = templates.from_string(section.template.read_text(encoding="utf-8"))
                body = template.make_module(dict(section.variables))
                # A chief finding is told again in its section, since the others build on it.
                findings = section.findings if self._abridged or self._answered else []
                shown.append(
                    {"id": section.template.stem, "title": section.title, "findings": findings, "body": body}
                )
                # Groundwork comes late on the page, but first in the methods.
                if hasattr(body, "methods"):
                    methods[:0] = body.methods().splitlines()
                if hasattr(body, "terms"):
                    terms.append(body.terms().strip())
        page = templates.get_template("page.html").render(
            answers=self._answered,
            findings=self.findings,
            terms=terms,
            sections=shown,
            explorer=_explorer(self._study, saved),
        )
        page = isolate_names(page, (str(escape(name)) for name in self._study.names()))
        return page.encode(errors="replace")


def _best_answers(sections: Sequence[Section]) -> list[tuple[Answer, Section]]:
    """Return an answer to each question that has one, with the section that gave it."""
    offered = [(section.answer, section) for section in sections if section.answer]
    best: dict[Question, tuple[Answer, Section]] = {}
    for answer, section in sorted(offered, key=lambda offer: offer[0].rank):
        best.setdefault(answer.question, (answer, section))
    return [best[question] for question in Question if question in best]


def _explorer(study: Study, saved: Mapping[str, Saved]) -> dict[str, Any] | None:
    """Return the script that explores the maps, its hash and its data; None if there is no map."""
    maps = {name: figure.layers for name, figure in saved.items() if figure.layers}
    if not maps:
        return None
    names = {name for layers in maps.values() for layer in layers for name in layer["names"]}
    rows = study.rows("openings", id=list(names))
    openings = dict(zip(rows["id"], rows["opening"], strict=True)) if len(rows) else {}
    script = _SCRIPT.read_text(encoding="utf-8")
    return {
        "script": script,
        "hash": b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "data": {"maps": maps, "openings": openings},
    }
