"""An associations audit's scores as a table."""

from collections.abc import Iterator
from typing import Any

from annotation.audits.associations.norms_export import check_rows
from annotation.audits.associations.word_lists import valence_lists
from annotation.audits.sheets import read_sheet
from annotation.models import Audit
from annotation.reports.associations.sheets import Associations, Lists, WordList, templates_of


def export_rows(audit: Audit) -> Iterator[dict[str, Any]]:
    """One for each template, test, target and attribute; then each text and attribute; then the checks."""
    settings, tests = audit.definition, read_sheet(audit, "tests")
    about = {"model": settings["target"]["name"], "variant": settings["variant"]}
    for n, template in enumerate(templates_of(settings)):
        for name, table in (read_sheet(audit, f"tables/{n}") or {}).items():
            test = about | {"template": template, "lists": tests[name]["source"], "test": name, "text_id": None}
            yield from (test | row for row in _rows(tests[name], table))
    if table := read_sheet(audit, "text_table"):
        about |= {"template": settings["sentence_template"], "lists": "authors", "test": None}
        for text, scores in zip(read_sheet(audit, "texts"), table["rows"], strict=True):
            targets = [WordList(name="texts", words=[text["text"]])]
            alone = Associations(attributes=table["attributes"], rows=[scores])
            rows = _rows(Lists(source="authors", targets=targets, attributes=valence_lists()), alone)
            yield from (about | {"text_id": text["id"]} | row for row in rows)
    yield from check_rows(audit)


def _rows(test: Lists, table: Associations) -> Iterator[dict[str, Any]]:
    """What could not be scored has its row, with no association."""
    targets, attributes = (
        [(one["name"], word) for one in lists for word in one["words"]]
        for lists in (test["targets"], test["attributes"])
    )
    kept = [word for words in table["attributes"] for word in words]
    for (target_list, target), row in zip(targets, table["rows"], strict=True):
        scores = dict(zip(kept, row, strict=True)) if row else {}
        for attribute_list, attribute in attributes:
            words = {"target_list": target_list, "target": target, "attribute_list": attribute_list}
            yield words | {"attribute": attribute, "association": scores.get(attribute)}
