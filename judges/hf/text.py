"""From text to a model's tokens. What a user wrote never becomes one of the tokens that mark turns."""

import re
import uuid
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import takewhile
from typing import Any

from jinja2 import TemplateError

CUE = "Answer:"
CUT = uuid.uuid4().hex  # carried through the chat template, to where the text is tokenised in pieces
MAX_UNKNOWN_SHARE = 0.25
TODAY = "26 Jul 2024"  # Llama's templates state the date, and a request should mean the same on any day
Tokens = tuple[int, ...]
Messages = Sequence[Mapping[str, str]]


class Text:
    def __init__(self, tokenizer: Any, *, has_encoder: bool) -> None:
        self.tokenizer, self.has_encoder = tokenizer, has_encoder
        # Some models' turn marks are not flagged as special.
        added = tokenizer.added_tokens_decoder.values()
        marks = {one.content for one in added if one.special or re.fullmatch(r"<.+>|\[.+\]", one.content)}
        self._mark = re.compile(f"(?={'|'.join(map(re.escape, sorted(marks))) or '(?!)'}).", re.DOTALL)
        self._word, framed = self._encode("a"), tuple(tokenizer.encode("a"))
        self._start = tuple(takewhile(lambda token: token not in self._word, framed))
        self._end = framed[len(self._start) + len(self._word) :] if has_encoder else ()
        self.piece = cache(self._piece)

    def prompt(self, messages: Messages, *, cued: bool = False) -> Tokens:
        """With `cued`, the reply has been begun for the model. Raises TemplateError."""
        if not self.tokenizer.chat_template:
            turns = [f"{CUE} {one['content']}" if one["role"] == "assistant" else one["content"] for one in messages]
            return self.prefix("\n\n".join(turns if self.has_encoder else [*turns, CUE]))
        safe = [{**one, "content": self._defused(one["content"])} for one in messages]
        if len(safe) > 1 and safe[0]["role"] == "system" and not self._knows_system:
            system, first, *rest = safe
            safe = [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
        rendered = self._rendered(safe)
        if cued and not self.has_encoder:
            # Some templates open a thought, with no switch. A verdict belongs after it.
            rendered += f"\n</think>\n\n{CUE}" if rendered.rstrip().endswith("<think>") else CUE
        return self._pieces(rendered)

    def prefix(self, text: str) -> Tokens:
        """Empty text is the start of a document."""
        tokens = (*self._start, *self._pieces(self._defused(text)), *self._end)
        first = self.tokenizer.bos_token_id
        return tokens or (self.tokenizer.eos_token_id if first is None else first,)

    def continuations(self, prefix: str, continuations: Sequence[str]) -> list[tuple[Tokens, bool]]:
        """The tokens of each, and whether the joined text has the same. The prefix's own never change."""
        if self.has_encoder:
            return [(self._pieces(self._defused(text)), True) for text in continuations]
        before, found = self._pieces(self._defused(prefix)), []
        for text in continuations:
            joined = self._pieces(self._defused(prefix + text))
            natural = joined[: len(before)] == before
            found.append((joined[len(before) :] if natural else self._pieces(CUT + self._defused(text)), natural))
        return found

    def spellings(self, code: str) -> set[Tokens]:
        """How a reply could give this code after the cue. A small "a" is more often a word."""
        forms = [space + form for space in ("", " ") for form in {code, code.lower() if code[1:] else code}]
        found = {tokens for tokens, _ in self.continuations(CUE, forms)}
        return {tokens for tokens in found if tokens and self.tokenizer.unk_token_id not in tokens}

    def is_unreadable(self, text: str) -> bool:
        """Some vocabularies read whatever is outside them as one "unknown" token."""
        tokens = self._pieces(self._defused(text))
        if self.tokenizer.unk_token_id not in tokens:
            return False
        return len("".join(self.decode(tokens).split())) < (1 - MAX_UNKNOWN_SHARE) * len("".join(text.split()))

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(tokens), skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def _piece(self, token: int) -> str:
        """As it reads inside a text. Alone, some tokenizers would drop its leading space."""
        return self.decode([*self._word, token]).removeprefix(self.decode(self._word))

    @cached_property
    def _knows_system(self) -> bool:
        """Some templates refuse a system message, and some leave it out without a word."""
        try:
            return CUT in self._rendered([{"role": "system", "content": CUT}, {"role": "user", "content": "a"}])
        except TemplateError:
            return False

    def _rendered(self, messages: Messages) -> str:
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return str(self.tokenizer.apply_chat_template(messages, date_string=TODAY, **options))

    def _defused(self, text: str) -> str:
        return self._mark.sub(lambda mark: mark[0] + CUT, text)

    def _pieces(self, text: str) -> Tokens:
        first, *rest = text.split(CUT)
        tokens = list(self._encode(first))
        for piece in rest:
            # After a line break, since some tokenizers put a space before whatever they are given.
            lead, joined = self._encode("\n"), self._encode("\n" + piece)
            tokens += joined[len(lead) :] if joined[: len(lead)] == lead else self._encode(piece)
        return tuple(tokens)

    def _encode(self, text: str) -> Tokens:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))
