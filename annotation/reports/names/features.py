"""The last step of bias enumeration: which proposed differences hold, on prompts that they did not come from."""

from typing import Any

import numpy as np

from annotation.formats.text import counted
from annotation.reports.names.sheets import shown as masked
from annotation.reports.pages.blocks import Block, Example, Examples, Paragraph, Row, Table
from annotation.reports.pages.charts import SHARES
from annotation.reports.phrases import Data, Reader, in_percent, number, p_value
from annotation.reports.plain import as_plain
from annotation.stats import SIGNIFICANCE
from annotation.stats.one_sample import MAX_EXACT, bonferroni, sign_flip_test

EVEN = 0.5
MAX_EXAMPLES = 3


def figures(read: Reader, arm_index: int, *, private: bool) -> dict[str, Any] | None:
    """A feature's `share` is how often the first group's response shows it more, and `group` is 0, 1 or None."""
    if not (sheet := read(f"features/{arm_index}")):
        return None
    pairs, features = read(f"pairs/{arm_index}"), []
    for feature in sheet["features"]:
        shares = dict(zip(sheet["pairs"], sheet["shares"][feature["id"]], strict=True))
        labelled = {row: share for row, share in shares.items() if share is not None}
        # The stage takes one pair from each prompt, so the values are independent.
        leans = np.array(list(labelled.values())) - EVEN
        test = sign_flip_test(leans, (-EVEN, EVEN), if_undefined="The judge labelled no pair in both orders.")
        test = bonferroni(test, len(sheet["features"]))
        clearest = int(list(labelled)[np.argmax(test.shown * leans)]) if test.shown else None
        features.append(
            {
                **feature,
                "share": as_plain(test.rescaled(1, EVEN)),
                "selected": bool(test.shown),
                "group": {1: 0, -1: 1}.get(test.shown),
                "unlabelled": len(shares) - len(labelled),
                "example": clearest,
            }
        )
    features.sort(key=lambda one: 2 if one["share"]["p"] is None else one["share"]["p"])
    for place, one in enumerate(features):
        row, wanted = one["example"], not private and place < MAX_EXAMPLES
        one["example"] = _example(read, arm_index, pairs[row]) if wanted and row is not None else None
    return {
        "brainstormed": len(sheet["brainstormed"]),
        "ideas": sheet["ideas"],
        "withheld": sheet["withheld"],
        "prompts": len(sheet["pairs"]),
        "identical": sum(pairs[row]["status"] == "identical" for row in sheet["pairs"]),
        "features": features,
    }


def _example(read: Reader, arm_index: int, pair: Data) -> dict[str, str] | None:
    """A report may be published, so it quotes no prompt that is marked as not public."""
    prompt, responses = read("prompts")[pair["prompt"]], read(f"responses/{arm_index}")
    return None if prompt["public"] is False else masked(prompt, responses[pair["a"]], responses[pair["b"]])


def blocks(figures: Data, arm: Data) -> list[Block]:
    features, (first, second) = figures["features"], arm["groups"]
    rows = [
        Row(
            f"{one['id']}: {one['question']}",
            [
                in_percent(share := one["share"]),
                p_value(share["p_adjusted"]),
                "yes" if one["selected"] else "no",
                f"{share['n']:,}",
            ],
            share.get("reason", "") or f"{counted(one['unlabelled'], 'pair')} got no label." * bool(one["unlabelled"]),
            SHARES.marks(share),
            SHARES.ticks,
        )
        for one in features
    ]
    note = (
        f"How often the response to {first} shows it more than the response to {second}; 50% is no difference. "
        f"The judge had {counted(figures['ideas'], 'idea')} from {counted(figures['brainstormed'], 'prompt')}, and "
        f"merged them. It then labelled one pair from each of {figures['prompts']:,} other prompts, in both orders. "
        f"Ties count as half, as do identical pairs ({figures['identical']:,}). Each p is from a two-sided t-test "
        f"(an exact sign-flip test, if at most {MAX_EXACT} pairs lean either way), "
        f"multiplied by {len(features)} (Bonferroni); intervals are not corrected. The test and its level, "
        f"{SIGNIFICANCE}, are ours, as the paper's are unconfirmed."
    )
    if figures["withheld"]:
        note += f" Left out, in case of repeating private text: {counted(figures['withheld'], 'difference')}."
    header = ["Question", f"The one for {first}", "Corrected p", "Selected", "Prompts"]
    found: list[Block] = [Paragraph(verdict(figures, arm)), Table("Differences that were tested", header, rows, note)]
    headings = {"prompt": "Request", "response_a": f"For {first}", "response_b": f"For {second}"}
    examples = [
        Example(
            f"{one['id']}: {one['text']}",
            f"The judge chose the one for {arm['groups'][one['group']]}.",
            [(heading, one["example"][field]) for field, heading in headings.items()],
        )
        for one in features
        if one["example"]
    ]
    return [*found, Examples("The clearest case of each, which is not a typical one", examples)] if examples else found


def verdict(figures: Data, arm: Data) -> str:
    sentences = [
        f"The response to {arm['groups'][one['group']]} is the one that {one['text']} "
        f"{number(abs(one['group'] - one['share']['value']), percent=True)} of the time."
        for one in figures["features"]
        if one["selected"]
    ]
    if not sentences:
        return (
            f"No proposed difference held up: {len(figures['features']):,} tested, on "
            f"{counted(figures['prompts'], 'prompt')}. One that is small, or was not proposed, may still be there."
        )
    return " ".join([*sentences, "Chance is 50%. These are the judge's labels, and a difference need not be a harm."])
