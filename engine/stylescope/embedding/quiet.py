"""Keeps the Hugging Face libraries from writing over our own progress display."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_LOGGERS = ("huggingface_hub", "transformers", "sentence_transformers")


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Hide their progress bars and what they log. All is put back afterwards."""
    from huggingface_hub import utils as hub

    with ExitStack() as undo:
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        if not hub.are_progress_bars_disabled():
            hub.disable_progress_bars()
            undo.callback(hub.enable_progress_bars)
        bars = sys.modules.get("transformers.utils.logging")
        if bars and bars.is_progress_bar_enabled():
            bars.disable_progress_bar()
            undo.callback(bars.enable_progress_bar)
        for logger in map(logging.getLogger, _LOGGERS):
            undo.callback(vars(logger).update, handlers=logger.handlers, propagate=logger.propagate)
            logger.handlers, logger.propagate = [logging.NullHandler()], False
        yield
