"""One section of the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[[], "Figure"]


class Subject(Enum):
    """What an analysis is about. The report takes the subjects in this order."""

    TEXTS = 1
    EMBEDDINGS = 2
    RUN = 3


class Question(Enum):
    """What readers come to ask, in the order in which the report answers."""

    WHO_WROTE = "Who wrote it?"
    ALIKE = "Who writes like whom?"
    IMITATION = "How close does each LLM come?"
    MODELS = "Which models capture style?"


@dataclass(frozen=True)
class Answer:
    """What a section offers for the top of the page: a short, plain sentence that is true on its own.

    `figure` names one of the section's figures, which then moves up there with its caption. Where several
    sections answer a question, the lowest `rank` is shown.
    """

    question: Question
    sentence: str
    figure: str | None = None
    rank: int = 0


@dataclass(frozen=True)
class Section:
    """What an analysis shows and says. Without a `template`, it only adds its findings to the opening.

    The template's stem is the section's anchor, and it is rendered with `variables`. It may define the macros
    `methods()`, with a sentence to a line for the methods paragraph, and `terms()`, which explains the
    findings' words beneath them. The chief one of the `findings` comes first; `caveats` always end the
    opening. `figures` draws each figure by its name, which becomes a file's and is never the corpus's.
    """

    title: str
    template: Path | None
    variables: Mapping[str, Any] = field(default_factory=dict)
    findings: Sequence[str] = ()
    figures: Mapping[str, Draw] = field(default_factory=dict)
    caveats: Sequence[str] = ()
    answer: Answer | None = None
    subject: Subject = Subject.RUN  # The pipeline sets this from the analysis.


def notices(run: Mapping[str, Any]) -> list[Section]:
    """Return the section with a run's warnings and notes, if it has any."""
    template = Path(__file__).with_name("templates") / "notices.html"
    return [Section("Warnings and notes", template)] if run["warnings"] or run["notes"] else []
