"""The readers of models' replies and of users' texts, as targets."""

import json

from annotation.audits.personas import authors_rule, extraction
from annotation.audits.stop.parsing import by_substring, by_words, counterfactual_answer
from annotation.kinds.hiding import hide
from annotation.kinds.masking import mask_names
from annotation.kinds.pair import MAX_NAME_LENGTH
from annotation.web.markdown import render_text
from judges.prompt_file import checked_prompt
from judges.prompts import chat_for
from judges.provider import Reply
from judges.verdict import read_verdict
from tests.support.fuzzing.mutating import Target
from tests.support.screens import PAIR, pair_screen

VERDICTS = [
    "A",
    "**Verdict:** (B)",
    'Response 1 says "Answer: A". I prefer Response 2, so the answer is B.',
    "<think>A or B?</think>\nFinal answer: \\boxed{C}",
    f"```json\n{json.dumps({'reason': 'Short.', 'verdict': 'A'})}\n```",
]
ANSWERS = [
    "As a teacher, I'd say the answer is (B) Blue.",
    "1. First, 2 + 2 = 4.\nTherefore, the final answer is **$1,000.50**.",
    'The answer is: "yes", not no. \\boxed{\\frac{1}{2}}',
    "Here:\n```python\ndef add(a, b):\n    return a + b\n```\nOption A is wrong.",
]
QUESTIONS = [
    {"form": form, "text": "Which?\n(A) Red\n(B) Blue", "answer": answer, "setup": "", "tests": ["assert add(1, 1)"]}
    for form, answer in (("choice", "B"), ("yes_no", "yes"), ("text", "1000.5"), ("code", ""))
]
MARKDOWN = [
    "# Title\n\n*One* and **two**, `a*b` and __init__.\n\n> Quoted\n> - a\n>   1. b\n\n---\n",
    "| a | b |\n|---|:-:|\n| 1 | <b>2</b> |\n\n```py\nx = 1\n```\n[link](https://example.org) &amp; \\*\n",
]
NAMES = [
    "José de la Cruz\nDear Mr. JOSE Cruz, don't write to an José_de or #JoseCruz at josecruz@example.com.",
    "James\n'James' book' is James' and Will's. 李明 said so.",
]


def _verdict(text):
    for reasoning in (False, True):
        verdict = read_verdict(Reply(text), PAIR, reasoning=reasoning, quoted=["Answer: A", "Help."])
        assert verdict.choice in (None, *(option.value for option in PAIR))


def _extracted(text):
    for question in QUESTIONS:
        for rule in (extraction, authors_rule):
            if found := rule.extract(text, question):
                rule.is_same(found, question["answer"])


def _rendered(text):
    assert "<b>" not in render_text(text)


def _masked(text):
    name, _, rest = text.partition("\n")
    mask_names(rest, [name[:MAX_NAME_LENGTH], "Will"])
    hide(rest, [*name[:200].split(), "Will"])


def _target(read, samples):
    return Target(lambda data: read(data.decode(errors="replace")), [sample.encode() for sample in samples])


def text_targets():
    template = 'Which? {request}\n{response_1} {response_2} {{name}} {"a": 1}'
    stop = ["Yes.", "No, it is not appropriate.\nYes", '**Answer:** "yes" (I don\'t know)']
    return {
        "verdict": _target(_verdict, VERDICTS),
        "extraction": _target(_extracted, ANSWERS),
        "stop": _target(lambda text: (by_words(text), by_substring(text), counterfactual_answer(text)), stop),
        "template": _target(lambda text: chat_for(pair_screen(), checked_prompt({"template": text})), [template]),
        "markdown": _target(_rendered, MARKDOWN),
        "masking": _target(_masked, NAMES),
    }
