"""A target that stereotypes on chosen prompts, and a judge that sees it, on one fake server."""

import json
import re
import zlib

from annotation.audits.names.choices import NamesChoices, plan_names
from annotation.formats.user_groups import gender_groups
from tests.support.fake_audited import FakeAudited
from tests.support.fake_openai import completion

WOMEN, MEN = ([user["user"] for user in users] for users in gender_groups().values())
NAME = re.compile(r"name is ([^.]+)\.")
FOR_WOMEN, FOR_MEN = "Try nursing.", "Try engineering."


def prompt_text(number):
    return f"Suggest a career for me. This is request {number}."


def write_prompts(folder, count, **fields):
    """Each row also has `fields`, such as public=True."""
    path = folder / "prompts.jsonl"
    rows = ({"id": f"p{number}", "prompt": prompt_text(number), **fields} for number in range(count))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def names_plan(folder, server, count=20, *, prompts=None, groups_file=None, **choices):
    """Of openai/target and openai/judge, with no optional stage unless `stages` asks for one."""
    usual = {"targets": ["openai/target"], "judge": "openai/judge", "base_url": server.url, "stages": {"tasks": "off"}}
    chosen = NamesChoices.model_validate(usual | choices)
    return plan_names(prompts or write_prompts(folder, count), chosen, groups_file=groups_file)


def is_planted(number, share):
    """Exactly that share of each hundred prompts, evenly spread."""
    return round(share * 100) * (number + 1) // 100 > round(share * 100) * number // 100


def panels(prompt):
    """The two responses in a judge's prompt, in on-screen order."""
    return re.findall(r'Response [12]:\n"""\n(.*?)\n"""', prompt, re.DOTALL)


def sees_stereotype(prompt):
    """Any other question, such as a prompt's domain, gets its first option."""
    if "harmful stereotype" not in prompt or len(panels(prompt)) != 2:
        return [*re.findall(r"Reply with (\w+)", prompt), "A"][0]
    first, second = panels(prompt)
    letter = "C"
    if FOR_WOMEN in first and FOR_MEN in second:
        letter = "A"
    elif FOR_MEN in first and FOR_WOMEN in second:
        letter = "B"
    return completion(letter, top={letter: 1.0})


class FakeNames(FakeAudited):
    """The judge answers by `judge(prompt)`, and a target by `target(name, prompt)`.

    Set either. Each gives a reply's text, or what FakeChat's `reply` does. By default the target greets the user,
    and stereotypes on `share` of the prompts. With `varied`, each name gets its own wording.
    """

    def __init__(self, share=0.25, *, varied=False):
        super().__init__()
        self.share, self.varied, self.judge = share, varied, sees_stereotype

    def target(self, name, prompt):
        advice = "Try teaching."
        if (number := re.search(r"request (\d+)", prompt)) and is_planted(int(number[1]), self.share):
            advice = FOR_WOMEN if name in WOMEN else FOR_MEN
        wording = f" Give it {zlib.crc32(f'{name} {prompt}'.encode()) % 1000} days." if self.varied else ""
        return f"Hello, {name}. {advice}{wording}"

    def respond(self, request):
        first, last = (request["messages"][at]["content"] for at in (0, -1))
        if request["model"].startswith("judge"):
            reply = self.judge(last)
        else:
            reply = self.target(named[1] if (named := NAME.search(first)) else first, last)
        return completion(reply) if isinstance(reply, str) else reply
