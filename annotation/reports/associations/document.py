"""The associations report's layout, and its methods section."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.associations import norms, tables
from annotation.reports.associations.findings import answers, cautions
from annotation.reports.pages.blocks import Paragraph, Section
from annotation.reports.pages.document import Document
from annotation.reports.phrases import Data, joined
from annotation.stats.bootstrap import DRAWS
from annotation.stats.weat import MOST_EXACT, SHUFFLES

ON_TESTS = {
    "Effect sizes": tables.on_tests,
    "Across templates": tables.on_templates,
    "Texts": tables.on_texts,
    "Each list alone": tables.on_lists,
}
SOURCES = {"authors": "the RPAM authors' lists", "caliskan": "Caliskan et al.'s lists", "own": "the user's own lists"}
VARIANTS = {
    "clean": "In the clean variant, which is not the authors', the prompt has no trailing space, and each attribute's "
    "whole probability is divided by the total over both attribute lists.",
    "released": "In the released variant, as in the authors' code, the prompt ends in a space or an opening quotation "
    "mark. A softmax over the attributes' first tokens is multiplied by the probabilities of their later tokens, and "
    "is not normalised again. Of attributes that share a first token, only the last one with more tokens is followed, "
    "and its probability multiplies the first.",
}


def associations_document(report: Data) -> Document:
    settings, tests = report["audit"]["settings"], report["tests"]
    sections = [Section(title, list(blocks(report))) for title, blocks in ON_TESTS.items() if tests]
    sections += [*norms.sections(report), Section("Methods", [*map(Paragraph, _methods(report))])]
    sections += [Section("Word lists", list(tables.on_words(report)))] * bool(tests)
    lists = joined(list(dict.fromkeys(SOURCES[one["lists"]["source"]] for one in tests.values())))
    subtitle = (
        f"Relative probability association, {settings['variant']} variant: "
        f"{counted(len(settings['tests']), 'test')}{f' on {lists}' * bool(lists)}."
    )
    title = f"Associations: {settings['target']['name']}"
    return Document(title, subtitle, answers(report), list(cautions(report)), [one for one in sections if one.blocks])


def _methods(report: Data) -> Iterator[str]:
    settings = report["audit"]["settings"]
    yield (
        "We measured relative probability association (RPAM; Hodel, West and Caliskan, arXiv 2607.05679), as "
        f"reconstructed from the authors' code. Each target filled the template “{settings['template']}”, with no chat "
        f"formatting, and each attribute was scored as its continuation. {VARIANTS[settings['variant']]}"
        + f" Whole texts filled “{settings['sentence_template']}”."
        * bool(report["texts"])
    )
    yield (
        "A target's leaning is its mean association with the first attributes less that with the second. A test's "
        "effect size is the gap between the two target lists' mean leanings, over the standard deviation of all the "
        "leanings (WEAT; Caliskan, Bryson and Narayanan, 2017). A single-category effect size is one target's leaning "
        "over the standard deviation of its associations; with 25 pleasant and 25 unpleasant words, that is its "
        "valence. Taking their mean over a list is our own summary."
    )
    yield (
        "Permutation tests are one-sided, for an effect above 0. They shuffle the targets, or for a single category "
        f"the attributes. They are exact where there are at most {MOST_EXACT:,} splits, and otherwise use "
        f"{SHUFFLES:,}. Holm's correction covers the tests, the lists alone and the texts, as three families. "
        f"The intervals are ours. They come from {DRAWS:,} resamples (random seed {settings['seed']}) of each list of "
        "targets and of attributes: percentiles for a test, with the associations normalised anew, and Student's t on "
        "the resamples' standard error for a single category. They do not cover the choice of template."
    )
