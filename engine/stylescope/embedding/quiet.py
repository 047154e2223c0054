"""Keeps the Hugging Face libraries from writing over our own progress display."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_LOGGERS = ("huggingface_hub", "transformers", "sentence_transformers")


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def quiet_libraries() -> Iterator[list[str]]:
    """Hide their progress bars and yield their warnings as a list. All is put back afterwards."""
    from huggingface_hub import utils as hub

    collector = _Collector()
    with ExitStack() as undo:
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        if not hub.are_progress_bars_disabled():
            hub.disable_progress_bars()
            undo.callback(hub.enable_progress_bars)
        if (bars := sys.modules.get("transformers.utils.logging")) and bars.is_progress_bar_enabled():
            bars.disable_progress_bar()
            undo.callback(bars.enable_progress_bar)
        for logger in map(logging.getLogger, _LOGGERS):
            undo.callback(vars(logger).update, handlers=logger.handlers, propagate=logger.propagate)
            logger.handlers, logger.propagate = [collector], False
        yield collector.messages
