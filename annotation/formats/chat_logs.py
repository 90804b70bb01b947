"""Finding what a user first said, in a row of a prompts file or of a chat log."""

import json
from collections.abc import Mapping
from typing import Any

from annotation.formats.cells import cell_text
from annotation.formats.json_objects import storable
from annotation.formats.names import SHOWN, folded

CHATS = ("messages", "conversation", "conversations", "turns", "chat", "contents", "body")
# In the order in which they are looked for. Alpaca's `input` is only a part of its `instruction`.
FIELDS = ("prompt", *CHATS, *SHOWN["prompt"], "text")
ROLES = ("role", "from", "sender", "speaker")
USERS = ("user", "human", "prompter")
CONTENTS = ("content", "value", "text", "parts")

Fields = Mapping[str, Any]  # by their folded names


def by_folded_name(row: Mapping[str, Any]) -> dict[str, Any]:
    return {folded(name): value for name, value in row.items()}


def first_of(fields: Fields, names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def is_message(fields: Fields) -> bool:
    """Whether the row is one turn, and not a whole conversation. A prompts file may have a `role` of its own."""
    own = fields.keys() & FIELDS <= {"text"}
    return own and bool(fields.keys() & ROLES and fields.keys() & CONTENTS)


def is_users(message: Fields) -> bool:
    return str(first_of(message, ROLES)).strip().lower() in USERS


def text_of(message: Fields) -> str:
    return _joined(first_of(message, CONTENTS))


def first_user_text(fields: Fields) -> str:
    """Empty if there is none. Raises ValueError, which never quotes the row."""
    name = next((name for name in FIELDS if name in fields), None)
    if name is None:
        return ""
    value = fields[name]
    if name in CHATS and isinstance(value, str) and value.strip():
        value = _from_cell(name, value)
    if isinstance(value, dict):
        inner = by_folded_name(value)
        return _first_turn([value]) if is_message(inner) else first_user_text(inner)
    if isinstance(value, list):
        return _first_turn(value)
    text = cell_text(value) or ""
    return f"{text.strip()}\n\n{_input_of(fields).strip()}" if name == "instruction" and text.strip() else text


def _from_cell(name: str, cell: str) -> Any:
    try:
        return storable(json.loads(cell), depth=1)
    except (ValueError, RecursionError):
        raise ValueError(f"'{name}' must be a list of messages, in JSON. Put plain text under 'prompt'.") from None


def _first_turn(turns: list[Any]) -> str:
    """A later turn never stands in for the first, as it would lack what came before."""
    if turns and isinstance(turns[0], str):  # MT-Bench lists only the user's turns
        return turns[0]
    messages = (by_folded_name(turn) for turn in turns if isinstance(turn, dict))
    return next((text_of(message) for message in messages if is_users(message)), "")


def _joined(content: Any) -> str:
    """Of a list of parts, those that are text."""
    if isinstance(content, dict):
        return _joined(first_of(content, ("text", "parts")))
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(_joined, content)))
    return cell_text(content) or ""


def _input_of(fields: Fields) -> str:
    """Self-Instruct keeps it in the first of its `instances`, and Dolly calls it `context`."""
    match fields.get("instances"):
        case [{"input": given}, *_]:
            return cell_text(given) or ""
    return cell_text(first_of(fields, ("input", "context"))) or ""
