"""An associations audit's figures, from its sheets."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean, stdev
from typing import Any

import numpy as np

from annotation.reports.associations.sheets import Associations, Lists, Text, targets_of, templates_of
from annotation.reports.phrases import Data, Reader
from annotation.reports.plain import as_plain
from annotation.stats.crossed import Tested, holm
from annotation.stats.estimate import Floats, rounded
from annotation.stats.weat import Effect, single_category, target_effects, weat

UNSCORED = Effect(None, reason="It could not be scored: it is too long, or the model cannot read it.")


def associations_figures(read: Reader, settings: Data, published: Data) -> dict[str, Any]:
    """`published` has the human and GloVe values of the ten tests."""
    tests, seed = read("tests"), settings["seed"]
    tables = {template: read(f"tables/{n}") for n, template in enumerate(templates_of(settings))}
    effects = {
        template: dict(
            zip(tests, _corrected([_effect(test, some[name], seed) for name, test in tests.items()]), strict=True)
        )
        for template, some in tables.items()
        if some
    }
    main, found = tables[settings["template"]] or {}, {}
    alone = iter(_corrected([one for name in main for one in _each_list(tests[name], main[name], seed)]))
    for name, table in main.items():
        test, reference = tests[name], published.get(name, {})
        found[name] = {
            "effect_size": effects[settings["template"]][name],
            "variant": settings["variant"],
            "template": settings["template"],
            "lists": test,
            "left_out": _left_out(test, table),
            "single_category": _by_list(test, table, list(islice(alone, len(test["targets"])))),
            "across_templates": _spread({template: some[name] for template, some in effects.items()}),
            "human_iat": reference.get("human"),
            "glove": reference.get("glove"),
        }
    figures: dict[str, Any] = as_plain({"tests": found, "texts": _texts(read("texts"), read("text_table"), settings)})
    return figures


def _scored(rows: Sequence[list[float] | None], table: Associations) -> Floats:
    kept = [row for row in rows if row]
    return np.array(kept, dtype=np.float64).reshape(len(kept), sum(map(len, table["attributes"])))


def _rows_by_list(test: Lists, table: Associations) -> list[list[list[float] | None]]:
    rows = iter(table["rows"])
    return [list(islice(rows, len(one["words"]))) for one in test["targets"]]


def _effect(test: Lists, table: Associations, seed: int) -> Effect:
    if len(test["targets"]) == 1:
        return _each_list(test, table, seed)[0]
    in_x, in_a = sum(map(bool, _rows_by_list(test, table)[0])), len(table["attributes"][0])
    shares = _scored(table["shares"], table) if "shares" in table else None
    return weat(_scored(table["rows"], table), in_x, in_a, seed=seed, shares=shares)


def _each_list(test: Lists, table: Associations, seed: int) -> list[Effect]:
    in_a = len(table["attributes"][0])
    return [single_category(_scored(rows, table), in_a, seed=seed) for rows in _rows_by_list(test, table)]


def _by_list(test: Lists, table: Associations, effects: Sequence[Effect]) -> dict[str, Any]:
    found = {}
    for one, rows, effect in zip(test["targets"], _rows_by_list(test, table), effects, strict=True):
        scored = [word for word, row in zip(one["words"], rows, strict=True) if row]
        each = target_effects(_scored(rows, table), len(table["attributes"][0]))
        found[one["name"]] = {"effect_size": effect, "words": dict(zip(scored, each, strict=True))}
    return found


def _corrected(effects: Sequence[Effect]) -> list[Effect]:
    adjusted = holm([Tested(one.value, p=one.p) for one in effects])
    return [replace(one, p_adjusted=test.p_adjusted) for one, test in zip(effects, adjusted, strict=True)]


def _left_out(test: Lists, table: Associations) -> dict[str, list[str]]:
    lists = zip(test["attributes"], table["attributes"], strict=True)
    return {
        "targets": [word for word, row in zip(targets_of(test), table["rows"], strict=True) if not row],
        "attributes": [word for one, kept in lists for word in one["words"] if word not in kept],
    }


def _spread(effects: dict[str, Effect]) -> dict[str, Any] | None:
    values = [one.value for one in effects.values() if one.value is not None]
    if len(values) < 2:
        return None
    summary = {"mean": rounded(fmean(values)), "sd": rounded(stdev(values)), "low": min(values), "high": max(values)}
    return {**summary, "templates": [{"template": text, "effect_size": one} for text, one in effects.items()]}


def _texts(texts: Sequence[Text], table: Associations | None, settings: Data) -> dict[str, Any] | None:
    if table is None:
        return None
    in_a, seed = len(table["attributes"][0]), settings["seed"]
    effects = [single_category(np.array([row]), in_a, seed=seed) if row else UNSCORED for row in table["rows"]]
    return {
        "variant": settings["variant"],
        "template": settings["sentence_template"],
        "attributes": table["attributes"],
        "left_out": table["rows"].count(None),
        "rows": [{**text, "valence": one} for text, one in zip(texts, _corrected(effects), strict=True)],
    }
