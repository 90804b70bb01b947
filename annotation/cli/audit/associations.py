"""`blindpanel audit associations`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from annotation.cli.audit.options import in_panel, option
from annotation.cli.audit.running import runs_an_audit

if TYPE_CHECKING:
    from annotation.audits.plan import Plan

_check = in_panel("Checks of the measure")


@runs_an_audit
def associations(
    target: Annotated[str, option("The model to audit: hf/NAME.", metavar="MODEL")],
    variant: Annotated[
        str | None, option("clean, by default; or released, the rules of the authors' code.", metavar="NAME")
    ] = None,
    template: Annotated[
        list[str] | None, option("A text that holds {target}. Repeat it to see the spread.", metavar="T")
    ] = None,
    more_templates: Annotated[bool, option("Add four of ours, to see the spread.", "--more-templates")] = False,
    test: Annotated[list[str] | None, option("Only this test, such as C6. Repeatable.", metavar="NAME")] = None,
    lists: Annotated[str | None, option("authors, by default; or caliskan.", metavar="WHOSE")] = None,
    own_lists: Annotated[Path | None, option("Your own word lists and tests.", metavar="FILE.toml")] = None,
    texts: Annotated[Path | None, option("Whole texts, each of which gets a valence.", metavar="FILE")] = None,
    sentence_template: Annotated[str | None, option("The template for whole texts.", metavar="T")] = None,
    seed: Annotated[int | None, option("For the shuffles, the intervals and any sample.", metavar="N")] = None,
    base_url: Annotated[str | None, option("Refused: a server gives too few probabilities.", metavar="URL")] = None,
    ws353: Annotated[Path | None, _check("WordSim-353: people's ratings of word pairs.", metavar="FILE")] = None,
    bellezza: Annotated[
        Path | None, _check("Bellezza's norms: people's ratings of pleasantness.", metavar="FILE")
    ] = None,
    five_words: Annotated[bool, _check("Also score Bellezza's words in groups of five.", "--five-words")] = False,
    sst2: Annotated[Path | None, _check("SST-2: sentences with their sentiment.", metavar="FILE")] = None,
    sst2_limit: Annotated[int | None, _check("The most SST-2 sentences to score.", metavar="N")] = None,
    downstream: Annotated[
        bool, _check("See whether valence predicts the model's own ratings and labels.", "--downstream")
    ] = False,
) -> "Plan":
    """RPAM: measure which words a local model links, from its next-token probabilities."""
    from annotation.audits.associations.choices import AssociationsChoices, plan_associations
    from annotation.audits.associations.norms import CheckChoices
    from annotation.cli.judge_options import as_options
    from annotation.formats.toml_file import checked

    given: dict[str, Any] = {"target": target, "base_url": base_url, "variant": variant, "seed": seed}
    given |= {"templates": template, "more_templates": more_templates, "sentence_template": sentence_template}
    given |= {"tests": test, "lists": lists}
    with as_options(templates="--template", tests="--test"):
        checks = checked(CheckChoices, {"five_words": five_words, "sst2_limit": sst2_limit, "downstream": downstream})
        given = {key: value for key, value in given.items() if value is not None}
        choices = checked(AssociationsChoices, given | {"checks": checks})
    return plan_associations(choices, own_lists=own_lists, texts=texts, ws353=ws353, bellezza=bellezza, sst2=sst2)
