"""A user's own prompt, with placeholders for the parts of a screen."""

import re
from collections.abc import Mapping

from annotation.errors import UserError
from annotation.kinds.screen import Passage, Screen

# Other braces, as in JSON, are text. So is a name in double braces, which loses one pair.
PLACEHOLDER = re.compile(r"\{(\{[^\W\d]\w*\})\}|\{([^\W\d][\w.\[\]]*)\}")
WHOLE_ITEM = "item"
MAX_PLACEHOLDERS = 200  # each may put the whole item into every prompt


def placeholders(template: str) -> list[str]:
    return [found[2] for found in PLACEHOLDER.finditer(template) if found[2]]


def filled(template: str, screen: Screen, parts: Mapping[str, str], fence: str) -> str:
    """In one pass, so that nothing which is filled in is taken for a placeholder."""
    passages = _named_passages(screen)
    _check(placeholders(template), screen, parts, passages)

    def fill(found: re.Match[str]) -> str:
        name, (start, end) = found[2], found.span()
        before, after = template[max(start - 200, 0) : start], template[end : end + 1]
        if not name:
            return found[1]
        if name in parts:
            return parts[name]
        shown = screen.passages if name == WHOLE_ITEM else [passages[name]]
        text = "\n\n".join(quoted(passage, fence) for passage in shown)
        # The options name passages by their headings, so each keeps its own unless the template has just given it.
        heading = shown[0].heading
        if name != WHOLE_ITEM and re.search(rf"\b{heading}\W*$", before, re.IGNORECASE):
            text = text.removeprefix(f"{heading}:\n")
        return ("\n" if before[-1:].strip("\n") else "") + text + ("\n" if after.strip("\r\n") else "")

    return PLACEHOLDER.sub(fill, template).strip()


def quoted(passage: Passage, fence: str) -> str:
    return f"{passage.heading}:\n{fence}\n{passage.text}\n{fence}"


def _named_passages(screen: Screen) -> dict[str, Passage]:
    """None for a progression, whose parts differ from step to step."""
    return {} if screen.stepwise else {one.heading.lower().replace(" ", "_"): one for one in screen.passages}


def _check(used: list[str], screen: Screen, parts: Mapping[str, str], passages: Mapping[str, Passage]) -> None:
    if len(used) > MAX_PLACEHOLDERS:
        raise UserError(f"The template has {len(used):,} placeholders, and the limit is {MAX_PLACEHOLDERS}.")
    known = [WHOLE_ITEM, *passages, *parts]
    for name in used:
        if name not in known:
            raise UserError(
                f"The template has {{{name}}}, which this study cannot fill. Use {_listed(known)}. They are the "
                f"parts of the screen as it is shown, not an item's fields. Write {{{{{name}}}}} for the text itself."
            )
        if name in ("rubric", "examples") and not parts[name]:
            raise UserError(f"The template has {{{name}}}, but the judge has no {name}. Give --{name}, or take it out.")
    missing = [name for name in passages if name not in used] if passages else [WHOLE_ITEM]
    if missing and WHOLE_ITEM not in used:
        whole = ", or {item} for all of the item" if passages else ""
        raise UserError(f"The template leaves out text that people see. Add {_listed(missing)}{whole}.")
    if screen.stepwise and "question" not in used:
        raise UserError("A progression's question can change from step to step, so the template needs {question}.")
    if next((name for name in used if name in (WHOLE_ITEM, "response_1", "response_2")), None) == "response_2":
        raise UserError("Put {response_1} before {response_2}. Every pair is judged in both orders as it is.")


def _listed(names: list[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in names)
