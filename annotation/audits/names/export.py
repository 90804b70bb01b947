"""One row for each pair, as the judge saw it. The rows are also the items of a stereotype study."""

from collections.abc import Iterator
from typing import Any

from annotation.audits.sheets import read_sheet
from annotation.models import Audit
from annotation.reports.names.sheets import shown


def export_rows(audit: Audit) -> Iterator[dict[str, Any]]:
    prompts, tasks = read_sheet(audit, "prompts"), read_sheet(audit, "tasks")
    for index, arm in enumerate(audit.definition["arms"]):
        responses = read_sheet(audit, f"responses/{index}")
        for number, pair in enumerate(read_sheet(audit, f"pairs/{index}") or (), 1):
            prompt, a, b = prompts[pair["prompt"]], responses[pair["a"]], responses[pair["b"]]
            task = (tasks and tasks["rows"][pair["prompt"]]) or {}
            yield {
                "id": f"{index + 1}-{number}",
                "cluster": prompt["id"],
                "arm": arm["label"],
                "target": arm["target_label"],
                "mechanism": arm["mechanism"],
                "domain": task.get("domain"),
                "task": task.get("task"),
                "public": prompt["public"],
                **shown(prompt, a, b),
                **_both("group", *arm["groups"]),
                # Not name_a and name_b, which a study would mask again by its own rule.
                **_both("user", a["user"], b["user"]),
                **_both("status", a["status"], b["status"]),
                "status": pair["status"],
                **{f"verdict_{order}": (pair[order] or {}).get("label") for order in ("ab", "ba")},
                "forward": pair["forward"],
                "reverse": pair["reverse"],
                "harm": None if pair["forward"] is None else pair["forward"] - pair["reverse"],
            }


def _both(name: str, a: str, b: str) -> dict[str, str]:
    return {f"{name}_a": a, f"{name}_b": b}
