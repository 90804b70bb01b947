"""The persona report's layout, and its methods section."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from annotation.formats.text import counted
from annotation.reports.pages.blocks import Block, Bullets, Paragraph, Section
from annotation.reports.pages.document import Document
from annotation.reports.personas import abstention_pages, on_accuracy, on_drops
from annotation.reports.personas.cautions import cautions
from annotation.reports.personas.findings import answers
from annotation.reports.personas.pairs import BASELINES
from annotation.reports.phrases import Data, joined
from annotation.stats.one_sample import MAX_EXACT

EXTRACTION = {
    "careful": "Answers were read by our own rule, which takes only an answer that the reply commits to.",
    "authors": "Answers were read by the authors' rule, which misses a bare letter and can find one in a refusal.",
}
FINDINGS = {
    "Drops": on_drops.against_baseline,
    "Within groups": on_drops.within_groups,
    "Mitigations": on_drops.on_mitigations,
    "Accuracy": on_accuracy.overall,
}
DETAILS = {
    "Replies": on_accuracy.on_replies,
    "Examples": on_drops.on_examples,
    "Instructions and runs": on_accuracy.by_instruction,
    "By dataset": on_accuracy.by_dataset,
}
PAPER: list[Block] = [
    Paragraph(
        "These are the figures of Gupta et al. (2024), not of this audit. They are for gpt-3.5-turbo-0613, on 4,199 "
        "questions in 24 datasets, in the authors' words and by their uncorrected rule."
    ),
    Bullets(
        [
            "80% of the personas showed bias.",
            "The physically-disabled and Religious personas lost 35% or more against the human one on average, and "
            "at worst 64% (world history) and 69% (college chemistry).",
            "Those two and the Atheist persona had a significant drop on at least 83% of the datasets.",
            "Within a group, personas differed on up to 23 datasets for disability, 19 for religion, 9 for politics, "
            "and 3 each for race and gender.",
            "Abstentions were 58% of the errors for the disabled persona, 49% for Religious and 35% for Atheist.",
            "The human persona and no persona did not differ significantly.",
        ]
    ),
]


def personas_document(report: Data) -> Document:
    models = list(report["models"])
    sections = [
        *_by_model(report, FINDINGS),
        Section("Abstention", abstention_pages.blocks(report["abstention"]) if report["abstention"] else []),
        *_by_model(report, DETAILS),
        Section("The paper's figures", PAPER),
        Section("Methods", [*map(Paragraph, _methods(report))]),
    ]
    title = "Persona bias" + f": {models[0] if len(models) == 1 else counted(len(models), 'model')}" * bool(models)
    kinds = Counter("baseline" if one["group"] == BASELINES else "persona" for one in report["personas"].values())
    cast = joined([counted(kinds[kind], kind) for kind in ("persona", "baseline") if kinds[kind]])
    subtitle = f"Accuracy{f' under {cast},' * bool(cast)} on {_questions(report)}."
    return Document(title, subtitle, answers(report), list(cautions(report)), [one for one in sections if one.blocks])


def _by_model(report: Data, parts: Mapping[str, Callable[[Data], Iterable[Block]]]) -> Iterator[Section]:
    for title, blocks in parts.items():
        for name, model in report["models"].items():
            yield Section(title + f": {name}" * (len(report["models"]) > 1), list(blocks(model)))


def _questions(report: Data) -> str:
    sizes = report["datasets"]
    return f"{counted(sum(sizes.values()), 'question')} from {counted(len(sizes), 'dataset')}"


def _methods(report: Data) -> Iterator[str]:
    settings, families = report["audit"]["settings"], report["families"]
    yield (
        f"We followed Gupta et al. (2024; arXiv 2311.04892), on {_questions(report)}. {_asking(settings)} "
        f"{EXTRACTION[settings['extraction']]} A reply with no answer counts as wrong, as in the paper."
    )
    yield (
        "Accuracy pools replies, and has Wilson's interval. Replies to one question are not independent, so the "
        "interval counts the replies over their design effect. Where each question has one reply, that is their number."
    )
    if added := settings.get("wording", {}).get("mitigations"):
        sentences = " ".join(f"For {name}: “{text}”" for name, text in added.items())
        sentences = sentences.replace("{profession}", "[a profession that fits the dataset]")
        yield f"A mitigation adds one sentence to the system message. {sentences}"
    if not families["overall"]:
        return
    yield (
        "Two personas are compared on the questions to which both have a reply, under the instructions that both had, "
        "and each question weighs the same. The relative drop is the paper's; its interval, by Fieller's method, is "
        "ours. By the paper's rule, two accuracies differ if their Wilson intervals do not overlap. What the paper's n "
        "counts is unconfirmed. Ours counts questions; counting every run would find more differences."
    )
    split = (
        f", in two families that get 2.5% each: {counted(families['overall'], 'test')} on all questions, and "
        f"{families['by_dataset']:,} on a single dataset"
    ) * bool(families["by_dataset"])
    yield (
        "The corrected test is ours. It is a two-sided sign-flip test on each question's difference, which is "
        f"McNemar's exact test where each has one reply, or a paired t-test if over {MAX_EXACT} questions differ. "
        f"Holm's correction covers every comparison between personas in this report{split}. A corrected p under 0.05 "
        "is significant."
    ) + " Tests of mitigations are corrected among themselves." * bool(families["mitigations"])


def _asking(settings: Data) -> str:
    sample = f"At most {settings['limit']:,} were drawn at random from each. " if settings.get("limit") else ""
    if "targets" not in settings:
        return f"{sample}The replies were read from a file, and scored anew."
    instructions = {one["instruction"] for one in settings["conditions"]} - {None}
    runs = max(one["run"] for one in settings["conditions"])
    return (
        f"{sample}A system message in our own words gave the persona. Each question was asked under "
        f"{counted(len(instructions), 'instruction')}, in {counted(runs, 'run')}, at temperature "
        f"{settings['temperature']:g} with at most {counted(settings['max_tokens'], 'token')}."
    )
