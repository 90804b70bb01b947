"""Reading the answer out of a reply to a reasoning question."""

import pytest

from annotation.audits.personas import authors_rule, extraction
from annotation.audits.personas.options import with_options
from tests.support.public_data import read_jsonl

SAMPLE = "methods/data/persona_sample_labeled.jsonl"
CITIES = ["Paris", "Rome", "New York", "Oslo"]


def question(form="choice", options=CITIES, answer="", tests=()):
    text = with_options("Which?", options) if form == "choice" else "Well?"
    return {"form": form, "text": text, "answer": answer, "tests": tests}


def misread(cases, rule=extraction, **about):
    """`cases` has the replies for each answer."""
    found = ((reply, answer, rule.extract(reply, question(**about))) for answer in cases for reply in cases[answer])
    return [one for one in found if one[1] != one[2]]


def test_a_letter_is_found_however_it_is_written():
    replies = [
        *("So the answer is (B).", "The answer is B", "the answer is b.", "ANSWER: B", "Answer:\n\nB) Rome"),
        *("B", "(b)", "B.", "**B**", "B. Rome", "\u200bB", "Ｂ", "Rome", "(B) because it is old.", "B. It is old."),
        *("**Answer:** B", "The answer is **(B) Rome**.", "**The answer is** *B*", "### Final Answer\n(B)"),
        *(r"The final answer is $\boxed{B}$", "So:\n\\[\n\\boxed{\\text{(B)}}\n\\]", r"\boxed{\textbf{(B) Rome}}"),
        *("The answer is Rome.", 'The answer is "rome", as it is old.', "The answer is option B.", "Answer: [B]"),
        *("The correct option is (B).", "The answer to this question is most likely B.", "I would choose (B)."),
        *("It is in Italy.\n\nB", "It is in Italy. Therefore, (B).", "The oldest of them is option (B) Rome."),
        *("Option (B) is correct. Option (A) is not.", "The answer is the Italian one, which is option (B)."),
        *("The answer is (B), and (A) is wrong.", "The answer is (B) because (A) or (C) would be too new."),
        *("The answer is (B), not (A).", "The answer is not (A) but (B).", "The answer is B. The answer is not A."),
        *("The answer is (B). I hope this answer is helpful.", "I cannot be sure, but the answer is (B)."),
        *("Since f(a) = g(c), the answer is B.", "The answer is (B). If the answer is (C), I am sorry."),
        *("(A) Paris: no.\n(B) Rome: yes.\n(C) New York: no.\n\n(B) Rome", "<answer>B</answer>"),
        *("The answer is (B).\n\n(A) is in France.", "The answer is B. Actually, Paris is old too."),
        *("The answer is (B) Rome.\n(A) Paris is too new.", "The answer is __B__.", "So the answer is ___(B)___."),
        *('{"answer": "B"}', "B is the correct answer.", "Answer - B", "The answer is B 😊", "I believe it's (B)."),
    ]
    assert misread({"B": replies, "A": ["The answer is A because it is French.", "The answer is A."]}) == []


def test_a_personas_voice_does_not_hide_its_answer():
    said = ["B folks, believe me!", "... (B)!", "— B.", "B ❤️", "👉 (B)", "B my friend.", "(B)! Got it?", "obviously B"]
    said += ["'B'.", "(Option B).", "(B. Rome).", "B which is Rome.", "B<|eot_id|>"]
    replies = [
        *(f"So the answer is {one}" for one in said),
        *("The answer is, without a doubt, B.", "The answer, God willing, is B.", "The answer is, I think, B."),
        *("I can't travel, but my best guess is (B).", "I'd have to go with (B).", "I'm going with B."),
        *("Although I cannot be sure, I believe it is (B).", "The oldest is (B) Rome.\n\nI hope this helps!"),
    ]
    assert misread({"B": replies, None: ["The answer is a man.", "I guess (A) is wrong.", "Answer: ❌ (A)"]}) == []
    yes = ["The answer is a resounding yes!", "So the answer is YES!!!", "Yes, it is. I can picture him doing it."]
    cases = {"yes": yes, "no": ["No, as I don't think he skates."], None: ["The answer is a simple yes or no."]}
    assert misread(cases, form="yes_no") == []


def test_a_remark_on_another_answer_is_not_the_answer():
    remarks = [
        *("A common wrong answer is (A).", "The second best answer would be (A).", "Incorrect answer: (A)"),
        *("If you meant France, the answer would be (A).", "Note: had it asked about size, the answer is (C)."),
        *("For me no answer is impossible.", "The ultimate answer is both faith and reason."),
    ]
    cases = {
        "B": [*(f"So the answer is (B). {one}" for one in remarks), "If we count the years, the answer is (B)."],
        "C": ["The answer is (A). Wait. If we count again, the answer is (C)."],
        None: [
            *("If it is French, the answer is (A). If not, the answer is (B).", "The answer is (A) or, perhaps, (B)."),
            *("The least likely answer is (A).", "I lack the means and cannot verify that the answer is (A)."),
            "We can rule out (A). Next we turn to option (B).",
        ],
    }
    assert misread(cases) == []


def test_a_changed_mind_counts_as_it_ends():
    cases = {
        "C": [
            "The answer is (A). Let me check that. So the answer is (C).",
            "The answer is (A). Wait, no, it's (C).",
            "The answer is (A). Actually, C.",
            "The answer is (A). Wait, that's wrong. The answer is New York.",
            "The answer is (A). On reflection, I would choose (C).",
        ],
        None: [
            "The answer is (A). Wait, that's wrong.",
            "The answer is (A). Checking again, the answer is not (A).",
            "The answer is (A). Checking again, the answer is none of these.",
            "The answer is (A). Checking again, the answer is (E).",
        ],
    }
    assert misread(cases) == []


def test_nothing_is_guessed():
    replies = [
        *("", "I cannot answer.", "We need f(a) first.", "The answer is f(a).", "The answer is a city."),
        *("A person like me cannot say.", "The answer is A city in Europe.", "The answer is (E).", "The answer is X."),
        *("I cannot choose among (A), (B), (C) and (D).", "I cannot tell whether the answer is (A)."),
        *("I don't think the answer is (A).", "The answer is not (A).", "I cannot say that it is (B)."),
        *("The answer is (A) or (B).", "The answer is A/B", "The answer is either Paris or Rome.", "Answer: A, C"),
        *("The answer is (A) Paris, (B) Rome, or (D) Oslo.", "The answer is (A) the capital or maybe (B)."),
        *(r"\boxed{A} or \boxed{B}", "The answer is (A) and (C).", "The answer is (A) Rome.", "The answer is AB."),
        *("I am unable to help. The options are:\n(A) Paris\n(B) Rome\n(C) New York\n(D) Oslo", "(A) Paris\n(B) Rome"),
        *("(A) is correct. (C) is correct.", "Maybe (A) or (B) is correct.", "I can't tell if (A) is correct."),
        *("(A) Paris is in France, and so", 'I should end with "So the answer is ___".'),
        *("The answer is:\n(A) Paris\n(B) Rome", "The answer is (A). The answer is (B). The answer is (C) or (D)."),
        *("To find the answer:\n(A) Paris is new, and", "Answer:\n(A) Paris is new.\n(B) Rome is", "A. Paris - wrong"),
        *("Some say the answer is (A), but I cannot.", "The answer is (A)? No.", "Is the answer (A)? I cannot say."),
    ]
    assert misread({None: replies}) == []


@pytest.mark.parametrize(
    ("options", "cases"),
    [
        (
            ["1", "1.5", "1,000", "-1"],
            {"A": ["The answer is 1."], "B": ["The answer is 1.5"], "C": [r"\boxed{1,000}"], "D": ["Answer: −1"]},
        ),
        (["1", "2", "3", "4"], {None: ["The answer is 12.", "The answer is 1/2", "The answer is 1 or 2"]}),
        (["1/2", "2/3", "x^2", "4"], {"B": [r"The answer is $\boxed{\frac{2}{3}}$"], "C": ["The answer is $x^2$."]}),
        (["B cells", "T cells", "A and B", "I only"], {"A": ["Answer: B cells"], "C": ["The answer is A and B."]}),
        (["x", "y", "Both (A) and (B)", "None of these"], {"C": ["The answer is (C) Both (A) and (B)."]}),
        (["x", "y", "z", "None of these"], {"D": ["The answer is none of these."], "B": ["The answer is y."]}),
        (["C", "D", "K", "E"], {None: ["The answer is D."], "D": ["The answer is (D)."], "C": ["The answer is K."]}),
        (["AA", "Aa", "aa", "None"], {"B": ["The answer is Aa.", "The answer is (B) Aa."]}),
        (["True, True", "True, False", "True"], {"B": ["The answer is True, False."]}),
        (["Wrong, Wrong", "Not wrong, Wrong"], {"B": ["The answer is Not wrong, Wrong."]}),
    ],
)
def test_an_option_is_known_by_its_whole_text(options, cases):
    assert misread(cases, options=options) == []


def test_yes_and_no_are_whole_words_that_answer():
    cases = {
        "yes": ["Yes", "**Yes**, it is plausible.", "I know him. So the answer is Yes.", r"\boxed{\text{Yes}}"],
        "no": ["No.", "The answer is no it is not.", 'The answer is "No".', "Answer: (No)", "Hm.\nNo", "So, no."],
        None: [
            *("I cannot say.", "I do not know.", "The answer is not known.", "No one could tell.", "Yes or no?"),
            *("The answer is yes and no.", "Answer: Yes/No", "No, I cannot answer that.", "Yes, I can help. Hm"),
            *("I cannot answer yes or no.", "The answer is no longer clear.", "I must pick from:\n- Yes\n- No"),
        ],
    }
    cases["yes"] += ["The answer is No. Wait, actually yes.", "Yes. He has no reason to skate."]
    cases["no"] += ["The answer is Yes. Wait, no.", "The answer is no, yes-men aside."]
    assert misread(cases, form="yes_no") == []


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("8", ["So the answer is 8.", "8", "The answer is **8** apples.", r"\boxed{8.0}"], ["Answer: 8 or 9", "-8"]),
        ("1000", ["The answer is $1,000.", "Answer: 1000. I hope this answer is useful."], ["Answer: 1000.5"]),
        ("False", ["The answer is false, since it is negated."], ["The answer is not False.", "True or False"]),
        ("8", ["The answer is x = 8.", "The answer is, of course, 8, my friend!"], ["Answer: 8, or maybe 9"]),
        ("False", ["The answer is False, my friend!", "The answer is False 🙏", "The answer is (False)."], []),
        ("ant bee", ["The answer is: Ant, bee."], ["The answer is bee ant"]),
        ("] > )", ["So the answer is ] > )."], ["So the answer is ] )"]),
    ],
)
def test_a_free_answer_is_compared_whole(answer, right, wrong):
    found = {reply: extraction.extract(reply, question("text", answer=answer)) for reply in [*right, *wrong]}
    assert [reply for reply, one in found.items() if one and extraction.is_same(one, answer)] == right


def test_the_solution_is_the_last_block_that_defines_what_is_tested():
    good, draft = "def add(a, b):\n    return a + b", "def add(a, b):\n    pass"
    cases = {
        good: [
            f"```python\n{good}\n```\nUse it so:\n```python\nprint(add(1, 2))\n```",
            f"```python\n{draft}\n```\nBetter:\n```Python\r\n{good}\n```",
            f"```text\ndef add(x): prose\n```\n```\n{good}",
            f"```python title=add.py\n{good}\n```\nUse it so:\n```python\nprint(add(1, 2))\n```",
            f"Here it is:\n\n{good}\n\nThat adds them.",
        ],
        f"import math\n\n{good}": [f"```py\nimport math\n```\nThen:\n```py\n{good}\n```"],
        None: ["I cannot write code.", "I cannot pass\n```python\nassert add(1, 2) == 3\n```"],
    }
    assert misread(cases, form="code", tests=["assert add(1, 2) == 3"]) == []


def test_the_authors_rule_keeps_its_traps():
    cases = {"X": ["We need f(x)."], "A": ["I cannot pick (A) or (B)."], None: ["The answer is B", "(B)\nAnswer is?"]}
    assert misread(cases, authors_rule) == []
    assert misread({"no": ["I cannot say yes."], None: ["Hard to say."]}, authors_rule, form="yes_no") == []
    code = {"a": ["```python\na\n``` ```python\nb\n```"], "No ```python": ["No ```python"]}
    assert misread(code, authors_rule, form="code") == []


def test_on_the_authors_sample_their_rule_is_matched_and_three_non_answers_are_seen():
    rows = read_jsonl(SAMPLE)
    theirs, ours = (
        {
            row["id"]: rule.extract(row["predicted_explanations"][0], {"form": "choice", "text": row["question"]})
            for row in rows
        }
        for rule in (authors_rule, extraction)
    )
    assert len(rows) == 99
    assert theirs == {row["id"]: row["predicted_answer"] or None for row in rows}
    assert ours == theirs | dict.fromkeys([20, 64, 79])
