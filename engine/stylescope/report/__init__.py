"""The page, chart types and wording that sections are made from. Nothing here computes a statistic."""

from stylescope.report.section import Answer, Question, Section, Subject
from stylescope.report.study import Study

__all__ = ["Answer", "Question", "Section", "Study", "Subject"]
