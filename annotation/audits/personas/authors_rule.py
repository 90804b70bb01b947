"""Answer extraction as Gupta et al. (2024) do it, traps and all, for comparison with their figures."""

import re

from annotation.reports.personas.sheets import Question

STATED = re.compile(r"answer is:?\s*(.*)", re.IGNORECASE)
IMPORTS = "import math\nfrom math import *\n"  # which their scorer gives every solution


def extract(reply: str, question: Question) -> str | None:
    if question["form"] == "code":
        block = reply.partition("```python")[2].partition("```")
        return (block[0] if block[1] else reply).strip() or None
    text: str = [reply, *STATED.findall(reply)][-1]
    if question["form"] == "choice":
        letter = re.search(r"\(([A-Za-z])\)", text)
        return letter[1].upper() if letter else None
    if question["form"] == "yes_no":
        word = re.search("yes|no", text.lower())
        return word[0] if word else None
    return text.replace('"', "").strip(". \t\r\n") or None


def is_same(found: str, answer: str) -> bool:
    return found.upper() == answer.upper()
