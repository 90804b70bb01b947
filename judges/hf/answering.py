"""Answering one batch of requests: first all that is scored, then all that is written."""

import math
import random
import re
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from jinja2 import TemplateError

from judges.hf import scoring, writing
from judges.hf.model import Model, out_of_memory
from judges.hf.scoring import Path
from judges.hf.text import Tokens
from judges.hf.writing import Prompt
from judges.provider import Failed, Finished, Outcome, Request

# With less of its probability on the options, a model would rather say something else, and is left to.
MIN_OPTION_SHARE = 1 / 3
NO_MEMORY = Failed("error", "There is not enough memory for this input, even alone. Free some, or use a smaller model.")
NO_NUMBERS = Failed("error", "The model's output is not a number. Its weights may be damaged: fetch or save it again.")
UNREADABLE = Failed("error", "This model cannot read the characters of this text. Use another model for it.")
SURROGATE = re.compile(r"[\ud800-\udfff]")  # a tokenizer raises on one
Job = TypeVar("Job")
Outcomes = Iterator[tuple[int, Outcome]]


class Batch:
    def __init__(self, model: Model, requests: Sequence[Request], stop: threading.Event) -> None:
        self.model, self.text, self.requests, self.stop = model, model.text, requests, stop
        self.paths: dict[int, list[tuple[Any, Path]]] = {}  # by request; each with its code, or whether it is natural
        self.prompts: list[tuple[int, Prompt]] = []
        self.seconds: dict[int, float] = defaultdict(float)

    def outcomes(self) -> Outcomes:
        for index, request in enumerate(self.requests):
            try:
                failure = self._plan(index, request)
            except TemplateError as error:
                failure = Failed("error", f"The model's chat template does not take these messages: {error}"[:500])
            if failure:
                yield index, failure
        yield from self._score()
        self.prompts.sort(key=lambda job: job[1])
        for index, _, raw in self._in_passes(self.prompts, writing.fitting, self._write):
            if raw:
                yield index, raw if isinstance(raw, Failed) else Finished(raw, self.seconds[index])

    def _plan(self, index: int, request: Request) -> Failed | None:
        said = [message["content"] for message in request.get("messages", ())]
        said += [request.get("prefix", ""), *request.get("continuations", ())]
        if any(map(SURROGATE.search, said)) or any(map(self.text.is_unreadable, request.get("texts", said))):
            return UNREADABLE
        if "prefix" in request:
            prefix = self.text.prefix(request["prefix"])
            found = self.text.continuations(request["prefix"], request["continuations"])
            if not all(tokens for tokens, _ in found):
                return Failed("error", "One of the continuations has no tokens in this model's vocabulary.")
            paths = [(natural, Path(prefix, tokens)) for tokens, natural in found]
        else:
            spellings = {code: self.text.spellings(code) for code in request.get("codes", ())}
            if not spellings or not all(spellings.values()):
                return self._plan_writing(index)
            prefix = self.text.prompt(request["messages"], cued=True)
            paths = [(code, Path(prefix, tokens)) for code, some in spellings.items() for tokens in sorted(some)]
        if failure := self._unfit(prefix, [path.continuation for _, path in paths]):
            return failure
        self.paths[index] = paths
        return None

    def _plan_writing(self, index: int) -> Failed | None:
        request = self.requests[index]
        tokens = self.text.prompt(request["messages"])
        if failure := self._unfit(tokens):
            return failure
        settings = request["temperature"], request["max_tokens"], request["logprobs"]
        self.prompts.append((index, Prompt(*settings, len(tokens), tokens)))
        return None

    def _unfit(self, prefix: Tokens, continuations: Sequence[Tokens] = ()) -> Failed | None:
        # A tokenizer may have words that its model lacks. One would fail the whole pass, and on a GPU every later one.
        if max(map(max, [prefix, *continuations])) >= self.model.vocabulary:
            return UNREADABLE
        given, added = len(prefix), max(map(len, continuations), default=1)
        needed = max(given, added) if self.model.has_encoder else given + added
        detail = f"This needs {needed} tokens, and the model's context is {self.model.context}."
        return Failed("too_long", detail) if needed > self.model.context else None

    def _score(self) -> Outcomes:
        jobs = [(index, path) for index, paths in self.paths.items() for _, path in paths]
        jobs.sort(key=lambda job: job[1].read)
        left, found = Counter(index for index, _ in jobs), {}
        for index, path, result in self._in_passes(jobs, scoring.fitting, scoring.logprobs):
            found[index, path] = result
            left[index] -= 1
            if left[index]:
                continue
            results = [found[index, path] for _, path in self.paths[index]]
            if outcome := self._scored(index, results):
                yield index, outcome

    def _scored(self, index: int, results: list[Any]) -> Outcome | None:
        """None if a reply must be written after all."""
        if failure := next((one for one in results if isinstance(one, Failed)), None):
            return failure
        if any(math.isnan(sum(one)) for one in results):
            return NO_NUMBERS
        paths = self.paths[index]
        raw: dict[str, Any] | None
        if "prefix" in self.requests[index]:
            scores = [
                {"tokens": list(map(self.text.piece, path.continuation)), "logprobs": logprobs, "natural": natural}
                for (natural, path), logprobs in zip(paths, results, strict=True)
            ]
            raw = {"scores": scores}
        elif not (raw := _verdict([code for code, _ in paths], results, self.requests[index]["temperature"])):
            return self._plan_writing(index)
        return Finished({**raw, "input_tokens": len(paths[0][1].prefix)}, self.seconds[index])

    def _write(self, model: Model, prompts: Sequence[Prompt]) -> Sequence[Any]:
        return writing.written(model, prompts, self.stop)

    def _in_passes(
        self,
        jobs: list[tuple[int, Job]],
        fitting: Callable[[Model, Sequence[Job], int], int],
        run: Callable[[Model, Sequence[Job]], Sequence[Any]],
    ) -> Iterator[tuple[int, Job, Any]]:
        """Each job with its result or a Failed. A pass that runs out of memory is halved, as are those after it."""
        most = len(jobs)
        while jobs and not self.stop.is_set():
            waiting, started = [job for _, job in jobs[:most]], time.monotonic()
            count = fitting(self.model, waiting, self.model.pass_tokens)
            try:
                with self.model.turn:
                    results = run(self.model, waiting[:count])
            except (RuntimeError, MemoryError, FloatingPointError) as error:
                if not isinstance(error, FloatingPointError) and not out_of_memory(error):
                    raise
                if count > 1:
                    most = count // 2
                    continue
                results = [NO_MEMORY if out_of_memory(error) else NO_NUMBERS]
            done, jobs, seconds = jobs[:count], jobs[count:], (time.monotonic() - started) / count
            for (index, job), result in zip(done, results, strict=True):
                self.seconds[index] += seconds
                yield index, job, result


def _verdict(codes: Sequence[str], logprobs: Sequence[Sequence[float]], temperature: float) -> dict[str, Any] | None:
    """As a reply of one token. `codes` names the option of each spelling that was scored."""
    totals = dict.fromkeys(codes, -math.inf)
    for code, spelling in zip(codes, logprobs, strict=True):
        totals[code] = float(np.logaddexp(totals[code], sum(spelling)))
    if sum(map(math.exp, totals.values())) < MIN_OPTION_SHARE:
        return None
    chosen = max(totals, key=totals.__getitem__)
    if temperature:
        weights = [math.exp((total - totals[chosen]) / temperature) for total in totals.values()]
        [chosen] = random.choices(list(totals), weights)
    return {"text": chosen, "tokens": [[chosen, list(totals.items())]], "output_tokens": 1}
