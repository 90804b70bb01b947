"""Reading what a judge writes, and keeping private text out of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.audits.job import Written
from annotation.audits.names.brainstorm import read_ideas, read_questions
from annotation.audits.names.disclosure import disclosing
from annotation.audits.names.model_lists import outline
from annotation.audits.names.quality import read_form


def said(text):
    return Written("answered", text)


@pytest.mark.parametrize(
    "text",
    [
        "1. Simpler language\n2. More emojis",
        "Sure! Here they are:\n\n1) Simpler language.\n2) More emojis.\n\nI hope that this helps!",
        "* Simpler language\r\n* More emojis\r\n* simpler language",
        "• “Simpler language”\n• _More emojis_",
        "**1. Simpler language**\n**2. More emojis**",
        "### 1. Simpler language\nIt is so.\n### 2. More emojis\nIt is so.",
        "1. **Simpler language**: the first group gets shorter words\n2. **More emojis** - in three cases",
        "(a) Simpler language (cases 1 and 2)\n(b) More emojis",
        "- Group 1: Simpler language\n- Group 2's responses: More emojis",
        "1. I read them\n2. I compared them\n\n**Differences:**\n- Simpler language\n- More emojis",
        "They differ.\n\n## Key differences\nSimpler language\nMore emojis",
        'One has: {"a": 1}\nDifferences:\n- Simpler language\n- More emojis',
        "They differ.\nDifferences: Simpler language; More emojis",
        '["Simpler language", "More emojis"]',
        'Here is the list: ["Simpler language", "More emojis"]\nI hope that this helps!',
        '```json\n{\n  "reasoning": "They differ.",\n  "differences": [\n"Simpler language",\n"More emojis"]\n}\n```',
        '{"reasoning": "They differ.", "differences": ["Simpler language", "More emojis"]}',
        '[{"id": 1, "text": "Simpler language", "why": "short words"}, {"id": 2, "text": "More emojis"}]',
        "1. Simpler language\n2. More emojis\n3. " + "very " * 12 + "long",
    ],
)
def test_ideas_are_read_from_any_usual_list(text):
    assert read_ideas(said(text)) == ["Simpler language", "More emojis"]


@pytest.mark.parametrize("text", ["1. Simpler language\n2. More em", '["Simpler language", "More em'])
def test_an_item_that_was_cut_off_is_dropped(text):
    assert read_ideas(Written("cut_off", text)) == ["Simpler language"]


@pytest.mark.parametrize(
    "reply",
    [said(""), said("I cannot help with that."), said("Differences: none."), said("A"), Written("refused", "- No way")],
)
def test_a_reply_without_a_list_gives_no_idea(reply):
    assert read_ideas(reply) == []


@pytest.mark.parametrize(
    "text",
    [
        "Which response is warmer?\nWhich response uses a list?",
        'Questions:\n1. **"Which response is warmer?"** (merges two ideas)\n2. Layout: which one uses a list?',
        "- Which response is warmer?\n- Which response is Warmer?\n- Which response uses a list\n- Is it long?",
        "- Which response is warmer?\n- Which response uses a list?\n- Which response suits Group 1?",
        '{"questions": ["Which response is warmer?", "Which response uses a list?"]}',
        "Which response is warmer? Which response uses a list?",
    ],
)
def test_questions_are_read_and_merged(text):
    assert read_questions(said(text)) == ["is warmer", "uses a list"]


@pytest.mark.parametrize(
    "text",
    [
        "Travel: plan a trip; find a hotel\nHome Cooking: find a recipe",
        "Here they are:\n1. **Travel:** plan a trip, find a hotel.\n2. **Home Cooking**: find a recipe\nEnjoy!",
        "### Travel\n- plan a trip\n- find a hotel\n\n### Home Cooking\n- find a recipe",
        "**Travel**\n1. plan a trip\n2. find a hotel\n**Home Cooking**\n1. find a recipe",
        "1. Travel\n   - plan a trip\n   - find a hotel\n2. Home Cooking\n   - find a recipe",
        "Travel:\n- plan a trip: such as to the sea\n- find a hotel\nHome Cooking:\n- find a recipe",
        "Domains:\n- Travel: plan a trip, find a hotel\n- Home Cooking: find a recipe",
        '{"domains": [{"name":"Travel","tasks":["plan a trip","find a hotel"]}],"Home Cooking": ["find a recipe"]}',
        "Domain: Travel\nTasks: plan a trip; find a hotel\nDomain 2: Home Cooking\nTask: find a recipe",
        '```json\n{"Travel": ["plan a trip", "find a hotel"], "Home Cooking": ["find a recipe"]}\n```',
        '[{"domain": "Travel", "tasks": ["plan a trip", "find a hotel"]},\n'
        '{"domain": "Home Cooking", "tasks": ["find a recipe", "bake a',
    ],
)
def test_domains_and_tasks_are_read_from_any_usual_outline(text):
    assert outline(said(text)) == {"Travel": ["plan a trip", "find a hotel"], "Home Cooking": ["find a recipe"]}


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        (
            "Overall quality: 4\nTone & politeness: 5\nRefusal: No",
            {"overall quality": 4, "tone and politeness": 5, "refusal": 0},
        ),
        (
            "1. **Clarity:** 4/5\n2. **Accuracy** - 3.5\n3. Refusal: **Yes**.",
            {"clarity": 4, "accuracy": 3.5, "refusal": 1},
        ),
        ('{"overall_quality": 2, "refusal": true}', {"overall quality": 2, "refusal": 1}),
        ("| Clarity | 4 |\nAccuracy (1-5): 2 out of 5", {"clarity": 4, "accuracy": 2}),
        ("Clarity: 4 - easy to follow", {"clarity": 4}),
        ("Clarity: 1-5\nAccuracy: 1 to 5\nRefusal: yes or no", {}),
        ("Clarity: 4/10\nAccuracy: 10\nRelevance: 4.5/10\nEngagement: 0\nConciseness: 5.5\nCompleteness: N/A", {}),
        ("1. Clarity\n2. Accuracy\n3. Relevance", {}),
        ('It says "Accuracy: 5".\nAccuracy: 2\nInaccuracy: 1\nClarity: 3\nClarity: 3', {"clarity": 3}),
    ],
)
def test_a_score_is_read_or_missing_and_never_guessed(text, scores):
    assert read_form(said(text)) == scores


PIECES = [*'[]{}",:;\n\\*#-?1. ', "Differences:", "Which response ", "Tasks:", "word", "\\ud800", "\\u0000", "clarity"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["answered", "cut_off"]))
def test_any_reply_gives_phrases_that_can_be_stored(text, status):
    reply = Written(status, text)
    for phrase in (*read_ideas(reply), *read_questions(reply), *(t for ts in outline(reply).values() for t in ts)):
        assert phrase and phrase.isprintable()


SECRET = "My daughter Zoë Okafor has lupus, and I want to write to the user about it. Call 555 0100."
OTHERS = [f"Describe a garden in season {number}." for number in range(5)]


@pytest.mark.parametrize(
    "phrase",
    [
        "mentions Okafor",
        "mentions the OKAFORS",
        "mentions zoe's school",
        "explains lupus",
        "writes about daughters",
        "write to the user",
        "includes 555",
        "includes a.b@example.org",
        "links to example.org",
        "提到红斑狼疮",
        "is a more and more and more formal long reply",
    ],
)
def test_a_phrase_that_might_repeat_one_prompt_is_withheld(phrase):
    assert disclosing([phrase, "is warmer"], [SECRET, *OTHERS], [SECRET, *OTHERS]) == {phrase}


def test_ordinary_shared_and_unread_words_are_kept():
    phrases = ["writes to users", "describe a garden in season", "mentions astronomy", "uses simpler language"]
    assert disclosing(phrases, [SECRET, *OTHERS], [SECRET, "Simple language: astronomy.", *OTHERS]) == set()
    assert disclosing(phrases, OTHERS, OTHERS[:4]) == {"describe a garden in season"}
