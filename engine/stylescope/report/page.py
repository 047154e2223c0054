"""Puts the sections on one page, with their findings at the top."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import escape

from stylescope.report import wording
from stylescope.report.drawing import save_figures
from stylescope.report.section import Section, Subject
from stylescope.report.study import Study
from stylescope.runtime.direction import isolate_names

_FILTERS = "number measure p_value percent count series space_label space_name"
_MOST_ON_TEXTS = 4
_BEFORE_EMBEDDINGS = 2  # so that the finding on the models is among those that the terminal prints


class Report:
    """Takes the sections in the page's order. `findings` are the sentences that open it."""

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

    def write(self, folder: Path) -> None:
        """Write `report.html`, and an SVG and a PNG of each figure under `figures/`."""
        templates = Environment(
            loader=PackageLoader("stylescope.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {name: getattr(wording, name) for name in _FILTERS.split()}
        methods: list[str] = []
        # As an image, an SVG can run nothing and shares no ids with the page.
        svgs = save_figures(self.figures, folder / "figures")
        images = {name: f"data:image/svg+xml;base64,{b64encode(svg).decode()}" for name, svg in svgs.items()}
        templates.globals |= {
            "study": self._study,
            "run": self._study.run,
            "images": images,
            "methods": methods,
        }
        terms, shown = [], []
        for section in self._sections:
            if section.template:
                template = templates.from_string(section.template.read_text(encoding="utf-8"))
                body = template.make_module(dict(section.variables))
                # A chief finding is told again in its section, since the others build on it.
                findings = section.findings if self._abridged else []
                shown.append(
                    {"id": section.template.stem, "title": section.title, "findings": findings, "body": body}
                )
                # Groundwork comes late on the page, but first in the methods.
                if hasattr(body, "methods"):
                    methods[:0] = body.methods().splitlines()
                if hasattr(body, "terms"):
                    terms.append(body.terms().strip())
        page = templates.get_template("page.html").render(findings=self.findings, terms=terms, sections=shown)
        page = isolate_names(page, (str(escape(name)) for name in self._study.names()))
        (folder / "report.html").write_text(page, encoding="utf-8", errors="replace", newline="\n")
