"""Puts the sections on one page, and saves their figures as the templates show them."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from stylescope.report import detection, wording
from stylescope.report.drawing import house_style, save
from stylescope.report.sections import SECTIONS, split_findings
from stylescope.report.view import View
from stylescope.results import Results

_FILTERS = "number measure p_value percent count series space_label space_name"


def _templates(run: dict[str, Any], folder: Path) -> Environment:
    (folder / "figures").mkdir(parents=True, exist_ok=True)

    def publish(figure: Figure, name: str) -> str:
        # As an image, an SVG can run nothing and shares no ids with the page.
        return "data:image/svg+xml;base64," + b64encode(save(figure, folder / "figures" / name)).decode()

    templates = Environment(
        loader=PackageLoader("stylescope.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {name: getattr(wording, name) for name in _FILTERS.split()}
    templates.globals |= {"publish": publish, "run": run}
    return templates


def write_page(view: View, folder: Path) -> None:
    templates = _templates(view.run, folder)
    templates.globals["view"] = view
    sections = []
    opening, further = split_findings(view)
    with house_style():
        for section in SECTIONS:
            if (content := section.content(view)) is not None:
                name = section.__name__.rpartition(".")[2]
                body = templates.get_template(f"{name}.html").render(content)
                # Its chief finding is told again, since the others build on it.
                found = section.findings(view) if section in further else []
                sections.append({"id": name, "title": section.TITLE, "findings": found, "body": body})
    _write(templates.get_template("page.html").render(findings=opening, sections=sections), folder)


def write_detection_page(results: Results, folder: Path) -> None:
    templates = _templates(results.run, folder)
    with house_style():
        sections = [
            {
                "id": Path(file).stem,
                "title": title,
                "findings": [],
                "body": templates.get_template(file).render(content),
            }
            for file, title, content in detection.sections(results)
        ]
    page = templates.get_template("detection/page.html")
    _write(page.render(findings=detection.findings(results), sections=sections), folder)


def _write(page: str, folder: Path) -> None:
    (folder / "report.html").write_text(page, encoding="utf-8", errors="replace", newline="\n")
