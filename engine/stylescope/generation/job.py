"""Makes the calls that a folder lacks, and records each reply with what screening found in it."""

import re
import threading
from dataclasses import replace
from datetime import UTC, datetime

from stylescope.generation.chat import Chat, Reply, Request, fit_request
from stylescope.generation.files import safe_name
from stylescope.generation.folder import Folder, original_id
from stylescope.generation.journal import Record
from stylescope.generation.plan import Call
from stylescope.generation.screening import screen
from stylescope.generation.settings import GenerateConfig
from stylescope.runtime.cache import digest
from stylescope.runtime.errors import file_errors, listing
from stylescope.runtime.log import Log
from stylescope.text.words import word_count

_NAME_LETTERS = 40


class Job:
    """The calls that the settings ask for, and what a folder already has of them.

    `requests` has the request for each call that was pending at the start.
    """

    def __init__(
        self, calls: list[Call], chat: Chat, folder: Folder, config: GenerateConfig, log: Log
    ) -> None:
        self.calls, self.chat, self.folder, self.config = calls, chat, folder, config
        self._log = log
        self._lock = threading.Lock()
        folder.admit(dict.fromkeys(call.group for call in calls), config.keep or [])
        self.requests = {call: fit_request(call, chat) for call in self.pending()}
        fitted = self.requests.values()
        cut = [one.excerpt_words for one in fitted if one.excerpt_words < one.call.group.excerpt_words]
        if cut:
            log.note(
                f"Excerpts are cut to about {min(cut):,} words, to fit a context of {chat.context:,} tokens."
            )
        planned = {call.key for call in calls}
        others = [record.group for record in folder.texts() if record.call not in planned]
        if others:
            log.note(
                f"{len(others):,} other texts from earlier runs stay, in {listing(dict.fromkeys(others))}."
            )

    def replies(self, call: Call) -> list[Record]:
        return self.folder.journal.by_call.get(call.key, [])

    def pending(self) -> list[Call]:
        """Return the calls that have no text yet, and attempts left."""
        return [
            call
            for call in self.calls
            if not self.folder.kept(call.key) and self._attempts(call) < self.config.attempts
        ]

    def _attempts(self, call: Call) -> int:
        """Count a call's replies, but for those that were cut off by a lower limit than today's."""
        replies = self.replies(call)
        return sum("cut_off" not in old.faults or old.max_tokens >= call.max_tokens for old in replies)

    def run(self) -> None:
        """Make the pending calls. However this ends, the folder is left as a corpus of what was received."""
        self._save()
        try:
            calls = self.pending()
            while calls:
                before = {call: len(self.replies(call)) for call in calls}
                self._ask(calls)
                # A call that got no reply has had its retries. It waits for the next run.
                answered = {call for call, count in before.items() if len(self.replies(call)) > count}
                calls = [call for call in self.pending() if call in answered]
        finally:
            edited = self._save()
        if edited:
            self._log.warn(f"{listing(edited)} were edited after they were written, and stay as edited.")

    def _save(self) -> list[str]:
        with file_errors(self.folder.path):
            return self.folder.save(unfinished=bool(self.pending()))

    def _ask(self, calls: list[Call]) -> None:
        seeds = {call: int(digest(call.key, len(self.replies(call)))[:7], 16) for call in calls}
        requests = [replace(self.requests[call], seed=seed) for call, seed in seeds.items()]
        with self._log.stage("Generating", len(requests)) as advance:

            def receive(request: Request, reply: Reply) -> None:
                with self._lock, file_errors(self.folder.path):
                    self.folder.journal.add(self._record(request, reply))
                    advance(1)

            self.chat.answer(requests, receive)

    def _record(self, request: Request, reply: Reply) -> Record:
        call, group, source = request.call, request.call.group, request.call.source
        text, faults = screen(
            reply.text,
            reply.finish,
            language=self.folder.language,
            authors_text=group.authors_text,
            source=source.get("text", ""),
            copy_words=self.config.copy_words,
        )
        subject = "-".join(re.findall(r"\w+", f"{source.get('id', '')} {call.theme}"))[:_NAME_LETTERS]
        return Record(
            id=f"generated/{safe_name(group.name)}/{safe_name(subject.rstrip('-') or 'text')}-{call.key}",
            call=call.key,
            recipe=group.recipe,
            attempt=len(self.replies(call)) + 1,
            author=group.author,
            generator=group.generator,
            strategy=group.template.name,
            group=group.name,
            # Texts on one theme share their matter as a book's chunks do, so folds must keep them together.
            work=source["work"] if source else call.theme,
            source=original_id(source["id"]) if source else "",
            theme=call.theme,
            model_asked=self.config.generator.model,
            model_answered=reply.model,
            server=self.chat.place,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            finish_reason=reply.finish,
            faults=faults,
            max_tokens=call.max_tokens,
            excerpt_words=word_count(request.excerpt()),
            prompt_tokens=reply.prompt_tokens,
            reply_tokens=reply.reply_tokens,
            parameters=reply.sent,
            settings=group.settings,
            text=text,
            reply=reply.text,
            prompt=request.prompt(),
        )
