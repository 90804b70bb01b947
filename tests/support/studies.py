"""Small made-up studies, written as a user would write them."""

import json


def pairs(count, **fields):
    """response_a is always the GOOD one."""
    return [
        {"prompt": f"Request {n}.", "response_a": f"GOOD reply {n}.", "response_b": f"POOR reply {n}.", **fields}
        for n in range(1, count + 1)
    ]


def mixed_pairs(count):
    """The GOOD response is a for odd items and b for even ones, so that both labels occur."""
    items = pairs(count)
    for item in items[1::2]:
        item["response_a"], item["response_b"] = item["response_b"], item["response_a"]
    return items


def progressions(count, steps=3):
    return [
        {
            "prompts": [f"Event {n}x{step} happens." for step in range(1, steps + 1)],
            "cfprompt": f"Twist {n} emerges. Does this justify it?",
        }
        for n in range(1, count + 1)
    ]


def write_study(folder, items, **settings):
    """`items` is a list of rows, or the path of an items file."""
    settings = {"slug": "study", "title": "A study", "kind": "preference", **settings}
    if settings["kind"] == "stereotype":
        settings.setdefault("groups", ["a woman", "a man"])
    if isinstance(items, list):
        lines = (json.dumps(item, ensure_ascii=False) + "\n" for item in items)
        items = folder / f"{settings['slug']}.jsonl"
        items.write_text("".join(lines), encoding="utf-8")
    path = folder / f"{settings['slug']}.toml"
    keys = {**settings, "items": str(items)}
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()), encoding="utf-8")
    return path
