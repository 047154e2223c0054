"""What every study gives: its groups, and the user's own columns beside each text's labels."""

from dataclasses import dataclass

from stylescope.analyses import Analysis, Tables
from stylescope.report import Subject
from stylescope.runtime.options import setting
from stylescope.workspace import Workspace


@dataclass
class ReportOptions:
    quotes: bool = setting(True, "Quote the texts: their openings on the maps, and lines that show habits.")


def prepare(work: Workspace) -> None:
    work.record |= {"reference": work.design.reference, "spaces": [], "fits": 0, "inference": None}


def run(work: Workspace, earlier: Tables) -> Tables:
    groups = work.design.groups
    if "embedding" in work.record["sampling"]:
        groups = groups.assign(
            embedded=work.embedded.design.groups["texts"].reindex(groups.index, fill_value=0)
        )
    tables = {"groups": groups.reset_index()}
    if len(work.corpus.table.columns) > len(work.texts.table.columns):
        tables["texts"] = work.corpus.table.drop(columns="text")
    return tables


ANALYSIS = Analysis("overview", Subject.RUN, run, prepare=prepare, options={"report": ReportOptions})
