"""Which group uses the most long words."""

from functools import partial
from pathlib import Path

from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import percent


def sections(study: Study) -> list[Section]:
    """Return the section, or none if the analysis did not run. It reads only the tables and `study.run`."""
    if "toy" not in study.tables:
        return []
    table = study.tables["toy"]
    top = table.loc[table["share"].idxmax()]
    marks = table.assign(row=table.index, panel="Long words", series="Share", value=table["share"])
    section = Section(
        "Long words",
        Path(__file__).with_name("toy.html"),
        variables={"letters": study.run["config"]["toy"]["letters"]},
        findings=[f"Long words are most common in {top['group']} ({percent(top['share'])} of the words)."],
        figures={"toy_shares": partial(dot_chart, marks, list(table["group"]), "Share of the words")},
    )
    return [section]
