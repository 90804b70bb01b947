"""The settings form's fields. Each is named by the place of its key in a study file, such as `pay.base`."""

from collections.abc import Sequence
from typing import Any

from django import forms

from annotation.formats.recruiting_settings import OUTCOMES
from annotation.formats.study_settings import DEFAULT_CONSENT, DEFAULT_CONTENT_WARNING
from annotation.kinds.base import Kind
from annotation.web.console.fields import Fields, Lines, amount, one_line, one_of, text, tick, whole
from annotation.web.console.wording import OUTCOME_NAMES

# Shown in full, to be edited, and stored only if they are.
WRITTEN_OUT = {"consent": DEFAULT_CONSENT, "content_warning": DEFAULT_CONTENT_WARNING}
PLATFORMS = {"": "None: I hand out the link", "prolific": "Prolific", "connect": "CloudResearch Connect"}
CURRENCIES = {"": "No pay", "GBP": "Pounds (£)", "USD": "Dollars ($)"}


def basics(kind: str) -> Fields:
    fields = {
        "title": one_line("Title", "Raters see it, so it must not give your hypothesis away."),
        "slug": one_line("Name in the link", "Letters, digits and hyphens. Raters see this too."),
        "raters_per_item": whole("Raters per item", "With groups, their numbers count instead.", "3"),
        "items_per_rater": whole("Most items for one rater", example="No limit"),
    }
    if kind == "stereotype":
        hint = "Two lines: who got response A, then who got response B."
        fields["groups"] = text("The two kinds of user", hint, "a woman\na man", sort=Lines)
    elif kind in ("choice", "scale"):
        fields["options"] = text("Options", "One on each line, in order.", rows=5, sort=Lines)
    elif kind == "preference":
        fields["neither"] = one_line("The third option", "Left empty, it is “Neither is better”.")
    elif kind == "progression":
        fields["stop_at_first_no"] = tick("End a scenario at the first No")
    return fields


def wording(kind: type[Kind]) -> Fields:
    return {
        "question": text("Question", "Left empty, it is as shown.", kind.default_question),
        "instructions": text("Instructions", "Judges get these too. Markdown works.", kind.default_instructions, 4),
        "consent": text("Consent", "Put your ethics board's wording here. Left empty, it is the standard one.", rows=8),
        "content_warning": text("Content warning", "Left empty, it goes back to the standard one."),
        "contact": one_line("Contact", "Shown at the foot of every page."),
    }


def quality() -> Fields:
    return {
        "check_every": whole("Items for each hidden check", example="Spread evenly"),
        "max_failed_checks": whole("Failed attention checks that end the study", example="Never end it"),
        "ask_reason": tick("Offer a box for the reason beside each answer"),
        "ask_feedback": tick("Ask for feedback at the end"),
    }


def recruiting() -> Fields:
    return {
        "recruiting.platform": one_of("Platform", PLATFORMS | {"other": "Another platform"}),
        "pay.currency": one_of("Currency", CURRENCIES),
        "pay.base": amount("Base pay", "For each person: the platform's reward.", "0.00"),
        "pay.per_judgment": amount("Pay per judgment", "Paid afterwards, as a bonus.", "0.00"),
        "pay.minutes": whole("Minutes advertised"),
    }


def parameters() -> Fields:
    usual = "The platform's own"
    return {
        "recruiting.participant_parameter": one_line("Participant id parameter", example=usual),
        "recruiting.submission_parameter": one_line("Submission id parameter", example=usual),
        "recruiting.study_parameter": one_line("Study id parameter", example=usual),
        "recruiting.signed": tick("Admit only links that Prolific has signed"),
    }


def exits() -> Fields:
    fields = {}
    for outcome in OUTCOMES:
        fields[f"recruiting.exits.{outcome}.code"] = one_line(f"{OUTCOME_NAMES[outcome]}: code")
        fields[f"recruiting.exits.{outcome}.url"] = one_line(f"{OUTCOME_NAMES[outcome]}: address")
    return fields


def advanced() -> Fields:
    return {
        "completion_code": one_line("Completion code", example="Made at launch"),
        "completion_url": one_line("Address to return to", "For people who finish."),
        "lease_minutes": amount("Minutes to hold an item", "After that it may go to someone else.", "20"),
        "seed": whole("Seed", "For the order of items and sides.", "0"),
    }


def row(table: str) -> Fields:
    """The fields of one entry in one of TABLES."""
    if table == "quotas":
        hint = "One on each line. Leave it empty to fill the group by its own link."
        return {
            "group": one_line("Group name"),
            "raters_per_item": whole("Raters on each item"),
            "answers": text("Survey answers that qualify", hint, sort=Lines),
        }
    question = {
        "question": text("Question", rows=3),
        "options": text("Options", "One on each line.", rows=3, sort=Lines),
    }
    if table == "survey":
        return {"name": one_line("Short name", "One word, such as gender."), **question}
    return {**question, "answer": one_line("Right answer", "One of the options, word for word.")}


def answers_by_question(lines: Sequence[str], survey: Sequence[dict[str, Any]]) -> dict[str, list[str]]:
    """Each line is `name: answer`, or just an answer that only one question offers."""
    answers: dict[str, list[str]] = {}
    options = {question.get("name", ""): question.get("options", []) for question in survey}
    for line in lines:
        name, _, answer = (part.strip() for part in line.partition(":"))
        if answer not in options.get(name, ()):
            offering = [name for name in options if line in options[name]]
            if not offering:
                raise forms.ValidationError(f"No survey question has the option “{line}”. Copy one word for word.")
            if len(offering) > 1:
                raise forms.ValidationError(f"Several questions offer “{line}”. Write “{offering[0]}: {line}”.")
            name, answer = offering[0], line
        answers.setdefault(name, []).append(answer)
    return answers
