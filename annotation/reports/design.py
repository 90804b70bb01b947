"""What a report must know of a study besides its ratings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from annotation.kinds.base import Kind


@dataclass(frozen=True)
class JudgeSetup:
    """How a judge was asked, without the prompt's own words."""

    probabilities: str | None  # their method, a key of setups.SOURCES; None before any answer
    fingerprint: str
    template: bool
    rubric: bool
    examples: int
    reasoning: bool
    samples: int
    temperature: float | None  # None where none was sent
    max_tokens: int | None
    int8: bool
    quirks: list[str]
    members: list[str]  # of a panel
    spent: float | None  # in US dollars; None without a price
    unconfirmed: float | None  # the most that calls with no usage report can have added


@dataclass(frozen=True)
class JudgeRun:
    model: str | None  # None for a judge that was run elsewhere
    state: str
    note: str = ""
    setup: JudgeSetup | None = None


@dataclass(frozen=True)
class CheckTally:
    """The tries at one check, or one person's tries at one kind of check."""

    kind: str
    number: int = 0  # a check's row in its file, from 1
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    excluded: bool = False


@dataclass(frozen=True)
class Quality:
    people: Mapping[str, int]  # how many reached each stage that the study has
    by_check: Sequence[CheckTally]
    by_person: Sequence[CheckTally]
    max_failed_checks: int | None


@dataclass(frozen=True)
class SplitFacts:
    """What ratings cannot tell of a study's tuning split."""

    seed: int
    ran_before: Collection[str]  # the judges that were started before it
    quoted_items: Mapping[str, int]  # held-out items in a judge's prompt, for each that was checked


@dataclass(frozen=True)
class Design:
    """Ratings made elsewhere have no slug and no wanted number of raters."""

    slug: str | None
    title: str
    kind: str
    task: Kind
    items: int
    raters_per_item: int | None
    judges: Mapping[str, JudgeRun] = field(default_factory=dict)
    notes: Sequence[str] = ()  # sentences on how the ratings were read
    both_orders: bool = True  # every judge was to see each pair twice; if unknown, its ratings tell
    quotas: Mapping[str, int] = field(default_factory=dict)  # raters an item, by group
    imported: Collection[str] = ()  # the people who rated elsewhere
    exclusion_reasons: Sequence[str] = ()  # one for each excluded person, with ids masked
    quality: Quality | None = None
    simulated: bool = False
    split: SplitFacts | None = None
