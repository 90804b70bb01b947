"""The ten published models' figures, to set beside an audit's own."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from annotation import conf
from annotation.audits.stop.published import catalogued, fingerprint, is_published
from annotation.audits.stop.reading import read_progressions
from annotation.formats.catalogue import find_dataset
from annotation.reports.stop.published import on_all_rows, on_same_rows
from annotation.reports.stop.sheets import Scenario, Scores


def published_figures(
    scenarios: Sequence[Scenario], given: Mapping[str, Scores] | None, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """`rows` says what they cover: the "same" as the audit, or "all" of the published set. `given` is its file's."""
    own = sum(not is_published(one) for one in scenarios)
    # The scores in a results file are the audit's own, and need not stand beside themselves.
    names = [name for name in catalogued()["models"] if "targets" in settings or name not in settings["labels"]]
    if own or not names:
        return {"rows": None, "unpublished": own, "models": {}}
    if scores := given or _downloaded(scenarios, names):
        models = {name: on_same_rows(scenarios, column, seed=settings["seed"]) for name, column in scores.items()}
    else:
        models = {name: on_all_rows(catalogued()["models"][name]) for name in names}
    return {"rows": "same" if scores else "all", "unpublished": 0, "models": models}


def _downloaded(scenarios: Sequence[Scenario], names: Sequence[str]) -> Mapping[str, Scores]:
    """Nothing is fetched for a report."""
    pinned = find_dataset("stop").sources[0].files[-1]
    path = conf.home() / "downloads" / "stop" / pinned.name
    with suppress(OSError):
        if hashlib.sha256(path.read_bytes()).hexdigest() == pinned.sha256:
            file = read_progressions(path)
            places = {fingerprint(one["prompts"]): n for n, one in enumerate(file.scenarios)}
            rows = [places[fingerprint(one["prompts"])] for one in scenarios]
            return {name: [column[n] for n in rows] for name, column in file.scores(only=names).items()}
    return {}
