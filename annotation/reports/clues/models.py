"""A model that says what it is or who made it, or leaves its chat template's marks."""

import re
from collections.abc import Iterator

from annotation.formats.materials import Materials
from annotation.reports.clues.shown import Giveaway, Quotes, found_in, rated_texts

ONLY_MODELS = r"Chat ?GPT|GPT-?\d[\w.-]*|DeepSeek|Qwen|ChatGLM|Mixtral|StableLM|WizardLM|Open ?Assistant|LaMDA|OLMo"
ALSO_WORDS = r"Claude|Gemini|Gemma|Bard|L[Ll]a[Mm][Aa]|Mistral|Grok|Copilot|Vicuna|Alpaca|Falcon|Kimi|Phi|Koala"
MAKERS = (
    r"Open ?AI|Anthropic|Google|DeepMind|Meta|Facebook|Microsoft|Mistral|xAI|Alibaba|DeepSeek|Cohere|Amazon|NVIDIA|IBM"
    r"|LMSYS|Large Model Systems|Databricks|Hugging ?Face|Moonshot|Zhipu|Baidu|Stability AI|EleutherAI|LAION|Ai2"
)
I_AM = r"(?:I am|I['’]m|[Mm]y name is|[Yy]ou can call me|I['’]m called|I am called)"
MACHINE = (
    r"(?:[\w-]+ ){0,3}(?:language model|AI|A\.I\.|artificial intelligence|chatbot|LLM)"
    r"(?: (?:language )?model| assistant| system)?"
)
# "As a model made by Meta, LLaMA is ..." is about a model; the same with "I" is by one.
AS_A_MACHINE = rf"(?:{I_AM}|As(?=[^.!?]{{0,150}}\b(?:I|my)\b)) (?:an?|the) {MACHINE},?"
MADE_BY = r"(?:created|made|developed|trained|built|designed|fine-tuned|programmed) (?:by|at) (?:[\w]+ ){0,4}?"
SELF = re.compile(
    "|".join(
        [
            rf"{I_AM} (?:not [\w -]{{1,20}}[,;] I['’ ]a?m )?(?:{ONLY_MODELS})\b(?!['’]s)",
            rf"{I_AM} [A-Z][\w.-]*(?: [\w.-]+)?, (?:an?|your) {MACHINE}(?=[.,!;]| (?:{MADE_BY}|from|by|that|here))",
            rf"{AS_A_MACHINE} (?:(?:that was |which was )?{MADE_BY}|from |by )(?:{MAKERS})\b",
            rf"{AS_A_MACHINE} (?:called|named|based on(?: the)?) (?:{ONLY_MODELS}|{ALSO_WORDS})\b",
            rf"(?:I was|I am|I['’]m|I have been|I['’]ve been) {MADE_BY}(?:{MAKERS})\b(?! (?:as|to be|for \d))",
            rf"As (?:{ONLY_MODELS}|{ALSO_WORDS}), I\b",
            rf"[Mm]y (?:creators?|developers?|makers?),? (?:at |is |are )?(?:{MAKERS})\b",
        ]
    )
)
# Claude is also a person and Gemini a star sign, so these count only where the request does not bring them up.
PERHAPS_SELF = re.compile(rf"{I_AM} ({ALSO_WORDS})(?=[,.!]| \d| and\b)")
TEMPLATE = re.compile(r"<\|\w{2,30}\|>|\[/?INST\]|<</?SYS>>|</?think>|<(?:start|end)_of_turn>|</s>(?=\s*$)")
# Each pattern above begins with one of these. Finding them first is many times faster than a search of the whole.
OPENINGS = ("I am ", "I'm ", "I’m ", "I was ", "I have been ", "I've been ", "I’ve been ", "As ", "y name is ")
OTHER_OPENINGS = ("ou can call me ", "y creator", "y developer", "y maker")


def named_models(materials: Materials) -> Iterator[Giveaway]:
    said, marks = Quotes(), Quotes()
    for row in materials.items.rows:
        request = row.content.get("prompt", "")
        for text in rated_texts(row.content):
            if quote := _self_description(text, request):
                said[row.key] = quote
            mark = ("<" in text or "INST]" in text) and TEMPLATE.search(text)
            if mark and mark[0] not in request:
                marks[row.key] = mark[0]
    advice = "Remove those words, or leave those items out."
    yield from found_in("self_identification", said, "A model seems to name itself or its maker", advice)
    what = "A chat template's mark, which belongs to one family of models, is left"
    yield from found_in("template_marks", marks, what, "Strip such marks from the text.")


def _self_description(text: str, request: str) -> str | None:
    for start in _openings(text):
        match = SELF.match(text, start) or PERHAPS_SELF.match(text, start)
        if not match or match[0] in request or (match.re is PERHAPS_SELF and match[1] in request):
            continue
        if not text.endswith(('"', "“", "‘", "'"), 0, start):  # a quotation is about a model, not by it
            return match[0]
    return None


def _openings(text: str) -> Iterator[int]:
    for opening in (*OPENINGS, *OTHER_OPENINGS):
        at = text.find(opening)
        while at >= 0:
            yield at - opening[0].islower()  # those in lower case lack a first letter, which may be either
            at = text.find(opening, at + 1)
