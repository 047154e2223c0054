"""What a job will cost, and what came of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from stylescope.generation.job import Job
from stylescope.generation.plan import count_calls
from stylescope.generation.screening import FAULTS
from stylescope.runtime.errors import listing

_REPLY_TOKENS_PER_WORD = 1.5

_Counts = dict[str, Counter[str]]


def estimate(job: Job) -> pd.DataFrame:
    """Return, by group, the calls that are finished, those to make, and the tokens that these will take."""
    counts: _Counts = defaultdict(Counter)
    for call in job.calls:
        own = counts[call.group.name]
        own["calls" if call in job.requests else "finished"] += 1
        if call in job.requests:
            own["tokens in"] += job.requests[call].tokens
            own["tokens out"] += min(round(call.words * _REPLY_TOKENS_PER_WORD), call.max_tokens)
    return _table(counts, ["finished", "calls", "tokens in", "tokens out"])


def headline(job: Job, estimate: pd.DataFrame) -> str:
    total, attempts = estimate.sum(numeric_only=True), job.config.attempts
    if not total["calls"]:
        return "No call is left to make."
    again = f", and up to {attempts} times that if replies are set aside" if attempts > 1 else ""
    return (
        f"{count_calls(total['calls'])} to {job.config.generator.model} on {job.chat.place}: about "
        f"{total['tokens in']:,} tokens in and {total['tokens out']:,} out{again}."
    )


def outcome(job: Job) -> pd.DataFrame:
    """Return, by group, the texts kept, the replies set aside by their gravest fault, and the calls left."""
    counts: _Counts = defaultdict(Counter)
    pending = set(job.pending())
    for call in job.calls:
        own = counts[call.group.name]
        own["kept"] += bool(job.folder.kept(call.key))
        own["unfinished"] += call in pending
        own.update(FAULTS[faults[0]] for faults in map(job.folder.faults, job.replies(call)) if faults)
    return _table(counts, ["kept", *FAULTS.values(), "unfinished"])


def _table(counts: _Counts, columns: list[str]) -> pd.DataFrame:
    rows = [[group, *(own[column] for column in columns)] for group, own in counts.items()]
    return pd.DataFrame(rows, columns=["group", *columns])


def warnings(job: Job) -> Iterator[str]:
    """Yield what is missing from the corpus, and what in it is not as was asked."""
    pending, texts = set(job.pending()), {call: job.folder.kept(call.key) for call in job.calls}
    if pending:
        yield f"The run ended with {count_calls(len(pending))} unfinished. Repeat the command to finish."
    lost = [call for call, text in texts.items() if not text and call not in pending]
    if lost:
        cut_off = any("cut_off" in job.folder.faults(job.replies(call)[-1]) for call in lost)
        remedy = f"attempts={job.config.attempts + 1}{' or a higher generator.max_tokens' if cut_off else ''}"
        yield (
            f"{count_calls(len(lost))} gave no text. The replies are set aside in "
            f"'{job.folder.journal.path}'. Ask again with {remedy}, or accept a fault with keep=."
        )
    generator = job.calls[0].group.generator
    models = {text.model_answered for text in job.folder.texts() if text.generator == generator} - {""}
    if len(models) > 1:
        yield f"Several models answered as '{generator}': {listing(sorted(models))}. See metadata.csv."
    new = [(text, job.requests[call]) for call, text in texts.items() if text and call in job.requests]
    # An excerpt gives up at most two fifths of itself to end with sentences, so this is the server's doing.
    halved = [text.excerpt_words for text, asked in new if 0 < 2 * text.excerpt_words <= asked.excerpt_words]
    if halved:
        yield (
            f"The server found {len(halved):,} prompts too long, so their excerpts were cut to as few as "
            f"{min(halved):,} words. Next time, give its limit as generator.context_tokens."
        )
    unread = [text.id for text, _ in new if 0 < (text.prompt_tokens or 0) < text.excerpt_words]
    if unread:
        yield (
            f"The server counted fewer tokens than the prompts of {listing(unread, 2)} have words, so it "
            "may have cut them. Give its limit as generator.context_tokens, with another --out."
        )
