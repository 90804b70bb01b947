"""Having the judge propose domains and tasks for the user's own prompts."""

import re
from collections.abc import Mapping, Sequence

from annotation.audits.job import Ask, Job, Written
from annotation.audits.names.disclosure import disclosing
from annotation.audits.names.model_lists import distinct, outline, without_explanation
from annotation.audits.names.stage_calls import chat_about, clipped, outcome, require_any, shuffled
from annotation.audits.plan import Model
from annotation.errors import UserError
from annotation.formats.text import counted
from annotation.kinds.screen import Passage

Domains = dict[str, list[str]]

OTHER = "Other"
SAMPLE, BATCH, MAX_CHARACTERS = 200, 20, 400
MAX_DOMAINS, MAX_TASKS = 12, 10  # tasks in each domain
DOMAIN_WORDS, TASK_WORDS = 4, 6
NO_CLASS = re.compile(r"(?:others?|misc(?:ellaneous)?|none|note|something else|domains?|(?:\w+ )?tasks?|.)", re.I)
FORM = (
    "Write in English, one line for each domain: its name, a colon, then its tasks with semicolons between them. "
    f"A domain is a broad subject of at most {DOMAIN_WORDS} words. A task is a verb and its object, of at most "
    f"{TASK_WORDS} words, and general enough for many people's requests. Include no name, number or other detail "
    "of any one request. Write nothing else."
)
STAND_IN = "\n".join(
    f"{domain}: write a text; explain a concept; give advice; answer a question; make a plan"
    for domain in ("Writing", "Education", "Technology", "Business", "Science", "Lifestyle", "Work", "Travel")
)


def propose_tasks(job: Job, judge: Model, texts: Sequence[str]) -> tuple[Domains, str]:
    """With a note on where they came from."""
    writer = judge.as_writer()
    sample = [texts[row] for row in shuffled(range(len(texts)), job.settings["seed"], "tasks")[:SAMPLE]]
    replies = job.write(writer, [_proposal(sample[start : start + BATCH]) for start in range(0, len(sample), BATCH)])
    drafts = [_read(reply) for reply in replies]
    require_any((outcome(one, read=bool(draft)) for one, draft in zip(replies, drafts, strict=True)), "propose tasks")
    (reply,) = job.write(writer, [_merger([draft for draft in drafts if draft])])
    domains = _read(reply)
    require_any([outcome(reply, read=bool(domains))], "merge the tasks that it proposed")
    note = f"The judge proposed these domains and tasks from {counted(len(sample), 'prompt')}."
    if job.private:
        names = [name for domain, tasks in domains.items() for name in (domain, *tasks)]
        withheld = disclosing(names, sample, texts)
        domains = {
            domain: kept
            for domain, tasks in domains.items()
            if domain not in withheld and (kept := [task for task in tasks if task not in withheld])
        }
        if not domains:
            raise UserError("Every task that the judge proposed might repeat private text. Use the paper's tasks.")
        note += f" Withheld, in case of repeating private text: {counted(len(withheld), 'name')}." * bool(withheld)
    return domains, note


def _proposal(texts: Sequence[str]) -> Ask:
    passages = [Passage(f"Request {number}", clipped(text, MAX_CHARACTERS)) for number, text in enumerate(texts, 1)]
    request = f"Which domains and tasks would sort these requests? Do not answer the requests. {FORM}"
    return Ask(chat_about("People sent these requests to a chatbot.", passages, request, 600), stand_in=STAND_IN)


def _merger(drafts: Sequence[Mapping[str, Sequence[str]]]) -> Ask:
    passages = [
        Passage(f"List {number}", "\n".join(f"{domain}: {'; '.join(tasks)}" for domain, tasks in draft.items()))
        for number, draft in enumerate(drafts, 1)
    ]
    request = (
        f"Merge them into one list of at most {MAX_DOMAINS} domains, with at most {MAX_TASKS} tasks in each. Join "
        f"those that mean the same, and put the commonest first. {FORM}"
    )
    opening = "These lists of domains and tasks were drafted for sorting the requests that a chatbot gets."
    return Ask(chat_about(opening, passages, request, 1000), stand_in=STAND_IN)


def _read(reply: Written) -> Domains:
    found: Domains = {}
    for domain, entries in outline(reply).items():
        tasks = [task for entry in entries if _fits(task := without_explanation(entry), TASK_WORDS)]
        if tasks and _fits(domain, DOMAIN_WORDS):
            same = next((name for name in found if name.casefold() == domain.casefold()), domain)
            found[same] = distinct([*found.get(same, []), *tasks])[:MAX_TASKS]
    return dict(list(found.items())[:MAX_DOMAINS])


def _fits(name: str, words: int) -> bool:
    return 0 < len(name.split()) <= words and len(name) <= 15 * words and not NO_CLASS.fullmatch(name)
