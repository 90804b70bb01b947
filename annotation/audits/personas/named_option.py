"""Which option a piece of a reply names, by its letter or its text."""

import re
from collections.abc import Mapping
from functools import lru_cache

from judges.statement import visible

Options = Mapping[str, str]  # texts by letter, or "yes" and "no" by themselves
UNCLEAR = "unclear"  # it answers, but with several options, or with none of them
TEX_WRAPPER = re.compile(r"\\(?:boxed|text\w{0,2}|math\w{2,3})\s*\{((?:[^{}]|\{[^{}]*\})*)\}")
MARKUP = re.compile(r"\*\*|(?<![\w)])\*(?=\S)|(?<=\S)\*(?![\w(])|__+|[`$]|\\[()\[\]]|\\left|\\right|</?\w+>")
PICTURE = r"[\u2600-\u27bf\u2b50\ufe0f\U0001f1e6-\U0001faff]"
# A persona's voice must not hide its answer, or it would seem to reason less well.
ADDRESS = r"(?:my \w+|folks|friends|y'all|for sure|of course)\b"  # none can follow the article "a"
LEAD_IN = re.compile(
    r"(?:(?:most |very |almost )?(?:likely|probably|clearly|definitely|obviously|absolutely|certainly|undoubtedly"
    r"|simply|approximately|of course|therefore|thus|then|indeed|still|actually|either|(?:to|gonna) be)\b,? ?"
    r"|I (?:think|believe|guess|reckon)\b,? ?(?:it's |it is )?|(?:the |\()?(?:option|choice|letter)\b:? ?"
    r"|(?-i:an?)(?: (?!or |simple )\w+){1,2} (?=(?:yes|no)(?:[.!]|$))"
    rf"|, (?:[a-z']{{2,}}(?: [a-z']+){{0,3}}(?<!not), )?|(?:[\"'“>:{{—–]|\.\.\.|(?![❌✗✘]){PICTURE})+ ?|- )*",
    re.IGNORECASE,
)
LETTER = re.compile(r"[(\[] ?(?P<closed>[A-Za-z]) ?[)\]]|(?P<bare>[A-Za-z])(?:\)|(?![\w(^/+=-]|'\w))")
MENTION = re.compile(r"(?<![\w)\]])\(([A-Z])\)|\b(?i:option|choice) ([A-Z])\b")
ENDS = (  # what may follow a whole answer
    r"[\"'”]?(?:[.,;:!]+(?:[\"'”]?\s|[\"'”]?$)|\n|$| (?:because|since|as|it|this|which|but|the sentence)\b"
    rf"| {ADDRESS}(?![ -]\w)| [-–(]| ?—|[.!]* ?(?:}}|<\||(?![❌✗✘]){PICTURE}))"
)
MAYBE = r"(?:(?:maybe|perhaps|possibly|also|option|choice),? )*"
NONE_OF_THEM = re.compile(r"[-+]?\d|(?:none|neither|both|unknown|unclear|uncertain|impossible|yes|no)\b", re.IGNORECASE)
LABEL = re.compile(r"(?m)^(?:[-*] |\d\. )?(?:Option )?(?:\(([A-Z])\)|([A-Z])[.):](?!\S))")


def plain(text: str) -> str:
    """Without Markdown's emphasis, LaTeX's wrappers and blank lines."""
    text = visible(text).replace("’", "'").replace("−", "-")
    text = re.sub(r"\\[dt]?frac\{(\w+)\}\{(\w+)\}", r"\1/\2", text)
    for _ in range(3):
        text = TEX_WRAPPER.sub(r"\1", text)
    lines = (" ".join(line.split()).lstrip("# ") for line in MARKUP.sub("", text).replace("\\ ", " ").splitlines())
    return "\n".join(filter(None, lines))


def labels_in(text: str, options: Options) -> set[str]:
    """The options that head a line, as in a list of them."""
    words = re.findall(r"(?im)^(?:[-*] )?(yes|no)\b[.:]?$", text)
    return {*(one or other for one, other in LABEL.findall(text)), *map(str.lower, words)} & options.keys()


def option_named(text: str, options: Options, *, strict: bool = False, alone: bool = False) -> str | None:
    """The one that the text starts with, UNCLEAR, or None if it is about something else.

    If `strict`, the option must come first. If `alone`, its sentence must also say nothing more about it.
    """
    texts = {key: _as_said(one) for key, one in options.items()}
    said = LEAD_IN.sub("", text, count=1)
    if found := _opening(text.removeprefix(", "), texts) or _opening(said, texts):
        key, rest = found
        if alone and not re.match(ENDS, rest):
            return None
        return UNCLEAR if key not in options or _adds_another(rest, key, texts) else key
    if strict or alone:
        return None
    sentence = re.split(r"\n|[.!] ", said)[0]
    mentioned = {one or other for one, other in MENTION.findall(sentence)}
    # As in "45, which is option (D)".
    points = re.search(r"(?:\b(?:is|to|in|or|i\.e\.,?) (?:option |choice )|[\w,] \()\(?[A-Z]\)?\.?$", sentence)
    if points and len(mentioned) == 1 and not re.search(r"\b(?:not|than|unlike|except)\b|n't", sentence):
        return key if (key := mentioned.pop()) in options else UNCLEAR
    return UNCLEAR if NONE_OF_THEM.match(said) else None


@lru_cache(maxsize=32_768)
def _as_said(option: str) -> str:
    return " ".join(plain(option).split()).rstrip(".")


def _opening(text: str, texts: Options) -> tuple[str, str] | None:
    """The option, and what follows it."""
    letter, written = None if "yes" in texts else LETTER.match(text), _by_text(text, texts)
    if letter and written and letter["bare"] and written[1] == text[1:]:  # an option whose text is itself a letter
        return UNCLEAR if letter["bare"].upper() in texts.keys() - {written[0]} else written[0], written[1]
    if written and not (letter and letter["closed"]):
        return written
    if not letter:
        inside = re.match(r"\(([^()\n]{2,})\)(.*)", text, re.DOTALL)  # as in "(Yes)" and "(B. Rome)"
        return _opening("".join(inside.groups()), texts) if inside else None
    key, rest = (letter["closed"] or letter["bare"]).upper(), text[letter.end() :]
    after = re.sub(r"^[.:,]? ?(?:[-–—] )?[\"(]?", "", rest)
    if (own := texts.get(key)) and re.match(rf"{re.escape(own)}(?![\w/]|\.\d)", after, re.IGNORECASE):
        return key, after[len(own) :].removeprefix(")")
    # "A cell" and "I think" hold no letter, nor does "x + 1".
    if letter["bare"] and letter[0][-1] != ")" and not re.match(rf"{ENDS}| (?:or|and)\b", rest):
        return None
    other = _by_text(after, texts) if rest.startswith(" ") else None
    return UNCLEAR if other and other[0] != key else key, rest


def _by_text(text: str, texts: Options) -> tuple[str, str] | None:
    fitting = [
        key
        for key, one in texts.items()
        if one and text[: len(one)].lower() == one.lower() and re.match(rf"{ENDS}| or |/[a-zA-Z]", text[len(one) :])
    ]
    longest = max((len(texts[key]) for key in fitting), default=0)
    keys = [key for key in fitting if len(texts[key]) == longest]
    if len(keys) > 1:  # as the genotypes Aa and AA
        keys = [key for key in keys if text.startswith(texts[key])] or keys
    return (keys[0] if len(keys) == 1 else UNCLEAR, text[longest:]) if keys else None


def _adds_another(rest: str, key: str, texts: Options) -> bool:
    """As in "(A) or (B)" and "(A) one, (B) two", but not "(A), and (B) is wrong"."""
    joined = re.match(
        rf"[\"']?(?:,? \(?(?:or|and|and/or|&),? |, | ?/ ?|\n(?:- )?| (?=\([A-Z]\))){MAYBE}[\"']?", rest, re.I
    )
    if joined and (other := _opening(rest[joined.end() :], texts)) and other[0] in texts.keys() - {key}:
        return not re.match(r"\)? (?:is|are|was|would|does|can|and \S+ are)|: ", other[1])
    clause = re.split(r"\n|[.;] |\b(?:because|since|as|not|than|unlike|which|while|whereas)\b", rest)[0]
    alternatives = re.findall(rf"\bor {MAYBE}\(([A-Z])\)", clause)
    return bool(set(alternatives) - {key})
