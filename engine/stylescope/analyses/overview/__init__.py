"""What every study gives: its groups, and the user's own columns beside each text's labels."""

from stylescope.analyses import Analysis, Tables
from stylescope.report import Subject
from stylescope.workspace import Workspace


def prepare(work: Workspace) -> None:
    work.record |= {"reference": work.design.reference, "spaces": [], "fits": 0, "inference": None}


def run(work: Workspace, earlier: Tables) -> Tables:
    tables = {"groups": work.design.groups.reset_index()}
    if len(work.corpus.table.columns) > len(work.texts.table.columns):
        tables["texts"] = work.corpus.table.drop(columns="text")
    return tables


ANALYSIS = Analysis("overview", Subject.RUN, run, prepare=prepare)
