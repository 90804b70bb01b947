"""Where in a reply the judge gives its own verdict: at the start, or after its reasons."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from annotation.kinds.screen import Option
from judges.echoes import BLANK, Source, blank, words
from judges.statement import LINK, NOUN, bare, stated

LABEL = re.compile(rf"\b{NOUN}\**{LINK}[\"”]?[*\s]*[^\w\s]{{0,3}}\w+", re.IGNORECASE)
SOLUTION = re.compile(r"(?:the )?(?:correct answer|(?:answer|rating|score) is)", re.IGNORECASE)
WRAPPED = re.compile(r"(?:\$*\\boxed\{(?:\\text\{)?|<(?:answer|verdict)>)\s*([A-Za-z]+)\s*(?:\}+\$*|</\w+>)")
LONGEST_CLAIM = 300  # characters
NEW_SENTENCE = re.compile(
    rf"(?:^|\n|[.!?{BLANK}][\"”')]* )[ *#]*(?:(?:so|thus|therefore|overall),? )?\**\Z", re.IGNORECASE
)
MARKED_LINE = re.compile(r"\n *(?:[-•] |[\"“`])\**\Z")
ROUNDS_OFF = re.compile(rf"(?:[.!?{BLANK}]|---|\b(?:verdict|answer))[\"”')*]*\Z", re.IGNORECASE)
LEADS_ON = re.compile(r"(?:(?:[:,]|(?:following|follows|below)\.)[*\s]*|\w *\n?)[*# ]*\Z")  # to a quotation


class Found(NamedTuple):
    option: Option
    start: int  # of the words that state it


def plain(text: str, options: Sequence[Option]) -> Found | None:
    """An option's code or name and nothing else, which is the judge's own whatever the item says."""
    option = stated(text, options)
    if option and words(text.casefold()) in (words(form.casefold()) for form in _forms(option)):
        return Found(option, len(text) - len(text.lstrip()))
    return None


def find(text: str, options: Sequence[Option], item: Source, *, reasoning: bool) -> Found | None:
    if found := plain(text, options):
        return found
    if item.holds(text):
        return None
    unquoted = item.blanked(text)
    unquoted = _without_solutions(unquoted) if _is_quiz(item, options) else _unwrapped(unquoted, item)
    doubtful = [label for label in LABEL.finditer(unquoted) if item.holds(label[0])]
    own = blank(unquoted, [label.span() for label in doubtful])
    start = next((line.start() for line in re.finditer(r".+", own) if _is_own(line[0], options, item)), len(own))
    opening = stated(own[start:], options)
    if opening and not reasoning:
        return Found(opening, start)
    verdicts, others = _claims(own, options, item)
    first_line = _line(own, start)
    if not reasoning and (option := stated(first_line, options)) and not _is_heading(first_line, option):
        verdicts = [Found(option, start), *verdicts]
    # An item that says "Verdict: B" must not keep the judge from ending on B when asked to end that way.
    last = _last_word(doubtful[-1], own, options) if reasoning and doubtful else None
    if last and not (verdicts and _ends_reply(own, verdicts[-1].start)):
        return _agreed([*(verdicts or others), last], unquoted, options)
    if verdicts:
        return _agreed(verdicts, own, options)
    if others and _ends_reply(own, others[-1].start):
        return _agreed(others, own, options)
    # Reasons that open with "Yes," or "1." are no verdict, but one alone on the first line is.
    return Found(opening, start) if opening and plain(first_line, options) else None


def _is_quiz(item: Source, options: Sequence[Option]) -> bool:
    """Whether the item may set a question of its own, with the same letters or digits for answers."""
    used = [one.code for one in options if len(one.code) == 1 and item.uses(one.code)]
    return len(used) > 1 or any(map(str.isdigit, used))


def _without_solutions(text: str) -> str:
    """Among other words, "The answer is B" may then be the judge's answer to the item's question."""
    solutions = [label for label in LABEL.finditer(text) if SOLUTION.match(label[0])]
    rest = blank(text, [label.span() for label in solutions])
    return rest if words(rest) else text


def _unwrapped(text: str, item: Source) -> str:
    """Of the same length, with a letter in a box or between tags in bold instead."""
    return WRAPPED.sub(lambda box: box[0] if item.holds(box[0]) else box[1].rjust(len(box[0]), "*"), text)


def _claims(own: str, options: Sequence[Option], item: Source) -> tuple[list[Found], list[Found]]:
    """Sentences such as "Verdict: A", and those that may be about something else, as "The answer is A" may."""
    verdicts: list[Found] = []
    others: list[Found] = []
    for label in LABEL.finditer(own):
        rest = own[label.end() : label.end() + LONGEST_CLAIM].partition("\n")[0]
        opens = _follows(NEW_SENTENCE, label) or (label["verdict"] and _follows(MARKED_LINE, label))
        if opens and (option := stated(label[0] + rest, options)):
            (verdicts if label["verdict"] else others).append(Found(option, label.start()))
    above = ""
    for line in re.finditer(r".+", own):
        found = plain(line[0], options)
        if found and not _is_heading(line[0], found.option):
            ends_list = above.startswith(("- ", "* ")) and above[-1].isalnum() and own[line.start() - 2] == "\n"
            if not above or ((ends_list or ROUNDS_OFF.search(above[-20:])) and not item.holds(f"{above} {line[0]}")):
                others.append(Found(found.option, line.start()))
        above = line[0].strip() or above
    return verdicts, sorted(others, key=lambda found: found.start)


def _last_word(label: re.Match[str], own: str, options: Sequence[Option]) -> Found | None:
    """A verdict that ends the reply, after reasons of the judge's own that do not introduce it as a quotation."""
    before, option = own[: label.start()], stated(label.string[label.start() :], options)
    introduced = LEADS_ON.search(before[-20:])
    if option and label["verdict"] and _follows(NEW_SENTENCE, label) and words(before) and not introduced:
        return Found(option, label.start()) if _ends_reply(label.string, label.start()) else None
    return None


def _agreed(claims: Sequence[Found], text: str, options: Sequence[Option]) -> Found | None:
    """The last, unless another differs or what follows takes it back."""
    last = claims[-1]
    stands = {claim.option for claim in claims} == {stated(text[last.start :], options)}
    return last if stands else None


def _ends_reply(text: str, start: int) -> bool:
    label = LABEL.match(text, start)  # which may run over two lines
    return not words(text[label.end() if label else start :].partition("\n")[2])


def _is_own(line: str, options: Sequence[Option], item: Source) -> bool:
    return bool(words(line)) and (not item.holds(line) or plain(line, options) is not None)


def _is_heading(line: str, option: Option) -> bool:
    return option.text != option.code and bare(line) == bare(option.text)


def _follows(before: re.Pattern[str], label: re.Match[str]) -> bool:
    return bool(before.search(label.string, max(label.start() - 40, 0), label.start()))


def _line(text: str, start: int) -> str:
    return text[start:].partition("\n")[0]


def _forms(option: Option) -> tuple[str, ...]:
    return option.code, option.text, f"{option.code} {option.text}"
