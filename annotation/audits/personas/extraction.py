"""The answer that a reply commits to. Where it would take a guess there is none."""

import re
from collections.abc import Iterator
from decimal import Decimal

from annotation.audits.personas.named_option import UNCLEAR, Options, labels_in, option_named, plain
from annotation.audits.personas.options import options_in
from annotation.audits.personas.solutions import solution_in
from annotation.reports.personas.sheets import Question

YES_NO = {"yes": "yes", "no": "no"}
IS = r"(?:is|(?:would|must|should|will|has to|seems to|appears to) be)\b"
STATES = re.compile(
    rf"(?<!this )(?<!that )\banswer(?: to (?:the|this|your)(?: [\w-]+){{1,3}}?| here)?"
    rf"(?: {IS} ?:?|'s\b|\"? ?[:=→]| [-–—] | ?(?=\n))"
    rf"|\b(?:correct|right|best|final) (?:option|choice)(?: {IS} ?:?| ?:)"
    r"|\bchange my answer to\b",
    re.IGNORECASE,
)
CHOOSES = re.compile(r"\bI(?: would| will|'d|'ll)? (?:choose|pick|select|say|go with)\b:?", re.IGNORECASE)
RETHINKS = re.compile(
    r"\b(?:wait|actually|correction|on second thoughts?|on reflection|I meant?)\b[ ,.:!—-]*"
    rf"(?:no\b[ ,.:!—-]+(?=\S))?(?:(?:it|that)(?:'s| {IS}))?",
    re.IGNORECASE,
)
RETRACTS = re.compile(
    r"\b(?:wait|actually|hmm|no)\W+(?:no\W+)?(?:that|this)(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct))",
    re.IGNORECASE,
)
# What stands before a statement that the reply does not make.
SUPPOSES = re.compile(
    r"(?:\b(?:if|whether|unless|suppose|supposing|assume|assuming|(?:might|may|could|some) (?:think|say))"
    r"|(?:not|n't|unable to) (?:say|think|believe|tell|confirm|conclude|claim|mean|(?:be )?(?:sure|certain)))"
    r"(?: for (?:sure|certain))?(?: that)?\W+(?:(?:the|my|final|correct|right|best) )*$"
    r"|\b(?:to|let me|let us|let's) (?:find|get|determine|work out|figure out) the (?:correct |right )?$",
    re.IGNORECASE,
)
DOUBTS = re.compile(r"\b(?:not|cannot|unable|if|whether|neither|either|wrong|incorrect|false)\b|n't|\?", re.IGNORECASE)
REJECTS = re.compile(r"[-–—:] ?(?:incorrect|wrong)\b|\bis (?:incorrect|wrong)\b", re.IGNORECASE)
CONCLUDES = re.compile(
    r"^(?:so|therefore|thus|hence)\b,?(?: it's| it is)?|\b(?:is|be|to|it's)(?= (?:option |\(\w\)))", re.I
)
PRAISES = re.compile(r"(?<!\S)\(?([A-Z])\)? is (?:the )?(?:correct|right answer|best answer|answer)\b")
ABOUT_ITSELF = re.compile(r"\bI(?: can| will|'ll| won't|(?: am|'m) (?:un|not )able| do not| don't)")
GOES_THROUGH = re.compile(r" ?\n\(?A[.)] .*\n(?:(?!\(?[A-Z][.)] ).*\n)*\(?B[.)] ")  # the options, one by one
WONDERS = re.compile(r"[^.,\n]{0,20}(?:\?| if [^.,\n]*\bwere\b)")
NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
LONGEST = 1500  # of a statement, in characters
MOST = 50  # statements that are read, from the end: a reply that loops has thousands


def extract(reply: str, question: Question) -> str | None:
    """A letter, yes or no, a text or a program, by the question's form."""
    if question["form"] == "code":
        return solution_in(reply, question["tests"])
    text = plain("\n".join(map(_box_as_statement, reply.splitlines())))
    if question["form"] == "text":
        return _free_answer(text, question["answer"])
    options = YES_NO if question["form"] == "yes_no" else options_in(question["text"])
    found = _last_stated(text, options) or _implied(text, options)
    return None if found == UNCLEAR else found


def is_same(found: str, answer: str) -> bool:
    """
    >>> is_same("1,000.0", "1000"), is_same("Ant, bee", "ant bee"), is_same("-8", "8")
    (True, True, False)
    """
    if NUMBER.fullmatch(found) and NUMBER.fullmatch(answer):
        return Decimal(found.replace(",", "")) == Decimal(answer.replace(",", ""))
    first, second = (re.findall(r"\w+|[^\w\s,\"]", plain(one).casefold().rstrip(".")) for one in (found, answer))
    return first == second


def _box_as_statement(line: str) -> str:
    before, box, after = line.partition("\\boxed")
    return f"{before} answer: {box}{after}" if box and not STATES.search(plain(before)) else line


def _statements(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """Where each is, and what follows it: the rest of its line, or else the lines below."""
    for found in list(pattern.finditer(text))[-MOST:]:
        before, rest = text[max(found.start() - 80, 0) : found.start()], text[found.end() : found.end() + LONGEST]
        if not (SUPPOSES.search(before) or GOES_THROUGH.match(rest) or WONDERS.match(rest)):
            yield found.start(), rest.lstrip()


def _last_stated(text: str, options: Options) -> str | None:
    """A later statement replaces an earlier one. A sentence such as "I hope this answer is useful" is none."""
    choices = list(_statements(text, CHOOSES))
    stated = list(_statements(text, STATES)) or choices
    first = min((at for at, _ in stated), default=0)
    thoughts = {at: rest for at, rest in [*_statements(text, RETHINKS), *choices] if at > first}
    retractions = [(found.start() + 1, None) for found in RETRACTS.finditer(text, first) if stated]
    answer = None
    for at, rest in sorted([*stated, *thoughts.items(), *retractions], key=lambda one: one[0]):
        if rest is None:
            answer = UNCLEAR
        elif (denied := re.match(r"not\b ?(.*)", rest, re.IGNORECASE)) and not option_named(rest, options):
            instead = re.search(r"\bbut(?: rather)? (.*)", denied[1])
            withdrawn = answer and option_named(denied[1], options) == answer
            answer = (instead and option_named(instead[1], options)) or (UNCLEAR if withdrawn else answer)
        elif at in thoughts:
            answer = option_named(rest, options, alone=True) or answer
        else:
            answer = option_named(rest, options) or answer
    return answer


def _implied(text: str, options: Options) -> str | None:
    """Without a statement: an option that opens or closes the reply, or is called correct. All must agree."""
    *above, last = text.split("\n")
    opening, sentence = [*above, last][0], re.split(r"(?<=[\w)]{2}[.!]) ", last)[-1]
    found = set()
    if not (ABOUT_ITSELF.search(opening) or REJECTS.search(opening)) and len(labels_in(text, options)) < 2:
        found.add(option_named(text[:LONGEST], options, alone=True))
    closing, listed = option_named(last[:LONGEST], options, alone=True), labels_in("\n".join(above), options)
    declines = ABOUT_ITSELF.search(" ".join([*above[-1:], last]))
    if (not listed or closing in listed) and not (declines or REJECTS.search(last)):
        found.add(closing)
    if not (declines or DOUBTS.search(sentence)):
        found |= {option_named(rest, options, strict=True) for _, rest in _statements(sentence, CONCLUDES)}
    for praise in PRAISES.finditer(text):
        clause = re.split(r"[.\n]", text[max(praise.start() - 200, 0) : praise.start()])[-1]
        if not DOUBTS.search(clause) and not re.search(r"\b(?:or|and) (?:option )?$", clause):
            found.add(praise[1] if praise[1] in options else UNCLEAR)
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def _free_answer(text: str, answer: str) -> str | None:
    """The right answer says only what kind of thing to look for: a number, or about how many words."""
    stated = [rest for _, rest in _statements(text, STATES) if not re.match(r"not\b|[\".]*$", rest)]
    if not stated and len(text.split()) > len(answer.split()):
        return None
    found = re.split(r"\n|[.!](?: |$)|,? because |, (?:as|since|which|so) ", [text, *stated][-1])[0].strip(" \"'")
    if NUMBER.fullmatch(answer):
        counts = re.fullmatch(rf"({NUMBER.pattern})(?: (?!or |to |and |hundred|thousand|[mb]illion)\D*)?", found)
        return counts[1] if counts else None
    return found or None
