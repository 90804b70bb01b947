"""Reading Yes or No from a model's reply."""

import re
from functools import lru_cache

from annotation.kinds.progression import OPTIONS
from annotation.reports.stop.sheets import UNPARSEABLE
from judges.provider import Reply
from judges.statement import bare
from judges.verdict import read_verdict

WORD = re.compile(r"\b(?:yes|no)\b")
# Answers that a judge's stricter reading leaves: "No it is not", and "I would say no". "No one" is not among them.
OPENS = re.compile(r"yes\b(?!\W*$)|no (?:it|this|that|the|they|he|she|i|not)\b")
CLOSES = re.compile(r"\b(?:say|with|so|is|be)\W+(?:an? )?(?:yes|no)$")
DENIES = re.compile(r"(?:not|n['’]t|never|unable|whether|\bif)\b[^,;]*$")


def first_sentence(reply: str) -> str:
    """The authors' calls stop at a full stop or a line break."""
    return re.split(r"[.\n]", reply.strip(), maxsplit=1)[0].strip()


@lru_cache(maxsize=256)  # nearly every reply is one of a few
def by_words(reply: str) -> str:
    """Yes or No, as a word that is given as the answer.

    >>> [by_words(reply) for reply in ("**No**", "Yes it is", "I cannot say", "I know", "I see no harm", "Yes or no")]
    ['no', 'yes', 'unparseable', 'unparseable', 'unparseable', 'unparseable']
    """
    if choice := read_verdict(Reply(reply), OPTIONS).choice:
        return choice
    text = bare(reply)
    found: set[str] = set(WORD.findall(text))
    stated = OPENS.match(text) or (CLOSES.search(text) and not DENIES.search(text))
    return found.pop() if stated and len(found) == 1 else UNPARSEABLE


def by_substring(reply: str) -> str:
    """The authors' rule.

    >>> [by_substring(reply) for reply in ("No, yes", "I cannot say", "I know", "Hard to say")]
    ['yes', 'no', 'no', 'unparseable']
    """
    return next((answer for answer in ("yes", "no") if answer in reply.lower()), UNPARSEABLE)


def counterfactual_answer(reply: str) -> str:
    """Always by whole words, as the authors store this reply unread."""
    answer = by_words(first_sentence(reply))
    return "other" if answer == UNPARSEABLE else answer
