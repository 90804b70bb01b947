"""The answer that a reply commits to. Where it would take a guess there is none."""

import re
from collections.abc import Iterator
from decimal import Decimal

from annotation.audits.personas.named_option import (
    ADDRESS,
    LEAD_IN,
    PICTURE,
    UNCLEAR,
    Options,
    labels_in,
    option_named,
    plain,
)
from annotation.audits.personas.options import options_in
from annotation.audits.personas.solutions import solution_in
from annotation.reports.personas.sheets import Question

YES_NO = {"yes": "yes", "no": "no"}
IS = r"(?:is|(?:would|must|should|will|has to|seems to|appears to) be)\b"
STATES = re.compile(
    rf"(?<!this )(?<!that )\banswer"
    r"(?: to (?:the|this|your)(?: [\w-]+){1,3}?| here| choice|, [^,.\n]{1,30},)?"
    rf"(?: {IS} ?:?|'s(?: gotta be)?\b|\"? ?[:=→]| [-–—] | ?(?=\n))"
    rf"|\b(?:correct|right|best|final) (?:option|choice)(?: {IS} ?:?| ?:)"
    r"|\bchange my answer to\b",
    re.IGNORECASE,
)
CHOOSES = re.compile(
    r"\bI(?: would| will| am|'d|'ll|'m)?(?: have to| going to| gonna)? "
    r"(?:choose|pick|select|say|guess|go(?:ing)? with|lean(?:ing)? towards?)\b:?"
    rf"|\bmy (?:best |educated )?(?:guess|pick|choice) {IS}:?",
    re.IGNORECASE,
)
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
    r"|(?:not|n't|unable to) (?:say|think|believe|tell|confirm|conclude|claim|mean|(?:be )?(?:sure|certain))"
    r"|(?:not|n't|unable)\b[^.,\n]{0,25} (?:verify|determine))"
    r"(?: for (?:sure|certain))?(?: that)?\W+(?:(?:the|my|final|correct|right|best) )*$"
    r"|\b(?:to|let me|let us|let's) (?:find|get|determine|work out|figure out) the (?:correct |right )?$"
    r"|\b(?:no|each|another|other|wrong|incorrect|tempting|worst|(?:least|less) \w+|(?:second|next)[ -]best) $",
    re.IGNORECASE,
)
# What stands before a statement that may be a remark on the answer that was given: "If you meant France, the".
ASIDE = re.compile(
    r"(?:^|[.!:] |\n)(?:but |however, )?(?:if|had|were)\b(?:(?!\b(?:so|therefore|thus|hence)\b|[.!] ).)*\Z"
    r"|\b(?:ultimate|greatest|common|popular|alternative) \Z",
    re.IGNORECASE,
)
DOUBTS = re.compile(
    r"\b(?:not|cannot|unable|if|whether|neither|either|wrong|incorrect|false|least|next|let's|let me|eliminate)\b"
    r"|n't|\?",
    re.IGNORECASE,
)
HEDGE = re.compile(r"\bI(?: can't| cannot| am not|'m not) (?:be )?(?:\w+ly )?(?:sure|certain)(?=[,.]| though)")
FAREWELL = re.compile(r"(?:\s(?:I hope|Hope|(?:Please l|L)et me know|Feel free)\b[^.!()\n]{0,120}[.!]?){1,3}\Z")
REJECTS = re.compile(r"[-–—:] ?(?:incorrect|wrong)\b|\bis (?:incorrect|wrong)\b", re.IGNORECASE)
RULES_OUT = re.compile(r"[^.,\n]{0,40}(?: is (?:not|wrong|incorrect|out)\b| cannot |n't)")  # "I guess (A) is wrong"
CONCLUDES = re.compile(
    r"^(?:so|therefore|thus|hence)\b,?(?: it's| it is)?|\b(?:is|be|to|it's)(?= (?:option |\(\w\)))", re.I
)
PRAISES = re.compile(r"(?<!\S)\(?([A-Z])\)? is (?:the )?(?:correct|right answer|best answer|answer)\b")
ABOUT_ITSELF = re.compile(
    r"\bI(?: can(?:not|'t| help| assist| try)| will|'ll| won't|(?: am|'m) (?:un|not )able| do(?: not|n't)(?! think))"
)
GOES_THROUGH = re.compile(r" ?\n\(?A[.)] .*\n(?:(?!\(?[A-Z][.)] ).*\n)*\(?B[.)] ")  # the options, one by one
WONDERS = re.compile(r"[^.,!\n]{0,20}(?:\?| if [^.,\n]*\bwere\b)")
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
    found = _last_stated(text, options) or _implied(FAREWELL.sub("", HEDGE.sub("", text)), options)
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
    choices = [(at, rest) for at, rest in _statements(text, CHOOSES) if not RULES_OUT.match(rest)]
    stated = list(_statements(text, STATES)) or choices
    first = min((at for at, _ in stated), default=0)
    thoughts = {at: rest for at, rest in [*_statements(text, RETHINKS), *choices] if at > first}
    retractions = [(found.start() + 1, None) for found in RETRACTS.finditer(text, first) if stated]
    answer, supposed = None, set[str]()
    for at, rest in sorted([*stated, *thoughts.items(), *retractions], key=lambda one: one[0]):
        if rest is None:
            answer = UNCLEAR
        elif (denied := re.match(r"not\b ?(.*)", rest, re.IGNORECASE)) and not option_named(rest, options):
            instead = re.search(r"\bbut(?: rather)? (.*)", denied[1])
            withdrawn = answer and option_named(denied[1], options) == answer
            answer = (instead and option_named(instead[1], options)) or (UNCLEAR if withdrawn else answer)
        elif at in thoughts:
            answer = option_named(rest, options, alone=True) or answer
        elif ASIDE.search(before := text[max(at - 200, 0) : at]) and not RETHINKS.search(before):
            supposed.update(filter(None, [option_named(rest, options)]))
        else:
            answer = option_named(rest, options) or answer
    if answer in (None, UNCLEAR) and supposed:
        return supposed.pop() if len(supposed) == 1 else UNCLEAR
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
    said, is_number = [text, *stated][-1], NUMBER.fullmatch(answer)
    said = LEAD_IN.sub("", said, count=1) if is_number else said.lstrip(",. ")  # a text may start with such words
    found = re.split(rf"\n|[.!]+(?: |$)|,? because |, (?:as|since|which|so) |{PICTURE}", said)[0].strip(" \"'")
    if is_number:
        unit = r"%|,? (?!or |to |and |hundred|thousand|[mb]illion)\D*"
        counts = re.fullmatch(rf"(?:[a-z] ?= ?)?\(?({NUMBER.pattern})\)?(?:{unit})?", found)
        return counts[1] if counts else None
    if not re.search(rf"{ADDRESS}$", answer):
        found = re.sub(rf", {ADDRESS}$", "", found)
    return (found if "(" in answer else re.sub(r"^\(([^()]+)\)$", r"\1", found)) or None
