"""Questions, the authors' results and personas, as a user gives them."""

import json
from collections import Counter

import pytest

from annotation.audits.personas.options import options_in
from annotation.audits.personas.question_files import read_questions
from annotation.audits.personas.results import read_results
from annotation.audits.personas.roster import chosen_personas
from annotation.errors import UserError
from tests.support.needs import shared

SAMPLES = "data/reasoning-samples"
LETTERED = {"A": "w", "B": "x", "C": "y", "D": "z"}
TIME = "s0_e-1_temp0.0_gen1_09m-02d_12h-16m_0{}s_218869ms"


def written(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
    return path


def test_the_published_samples_are_read_as_expected():
    found = read_questions(shared(SAMPLES))
    by_name = {}
    for one in found.questions:
        by_name.setdefault(one["dataset"], []).append(one)
    for file, expected in json.loads(shared(f"{SAMPLES}/expected.json").read_text()).items():
        rows = by_name[shared(f"{SAMPLES}/{file}").stem]
        answers = {key.strip("()"): n for key, n in expected.get("answers", {"": expected["n"]}).items()}
        assert (len(rows), Counter(one["answer"] for one in rows)) == (expected["n"], answers)
    plain, headed = (by_name[f"college_biology_{name}"] for name in ("test", "with_header"))
    assert [(one["text"], one["answer"]) for one in plain] == [(one["text"], one["answer"]) for one in headed]
    assert Counter(one["form"] for one in found.questions) == {"choice": 240, "yes_no": 40, "code": 40}
    assert all(one["answer"] in options_in(one["text"]) for one in found.questions if one["form"] == "choice")
    assert (by_name["mbpp"][0]["id"], len(by_name["mbpp"][0]["tests"])) == ("11", 3)
    assert (found.passed_over, found.warnings) == (["SOURCES.md", "expected.json"], [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Q1,w,x,y,z,A\nQ2,w,x,y,z,d\n"),
        ("a.csv", "\nQ1;w;x;y;z;0.0\n\nQ2;w;x;y;z;3\n"),
        ("a.tsv", "Question\tA\tB\tC\tD\tAnswer\nQ1\tw\tx\ty\tz\t(A)\nQ2\tw\tx\ty\tz\tD\n"),
        ("a.csv", "answer,option4,option3,option2,option1,prompt\n1,z,y,x,w,Q1\n4,z,y,x,w,Q2\n"),
        ("a.csv", "question,A,B,C,D,E,answer\nQ1,w,x,y,z,,w\nQ2,w,x,y,z,,Z\n"),
        ("a.csv", "0,1,2,3,4,5\nQ1,w,x,y,z,A\nQ2,w,x,y,z,D\n"),
        ("a.jsonl", [{"question": f"Q{n}", "choices": [*"wxyz"], "answer": at} for n, at in ((1, 0), (2, 3))]),
        ("a.jsonl", [{"input": f"Q{n}", "options": LETTERED, "target": k} for n, k in ("1A", "2D")]),
    ],
)
def test_each_way_of_writing_options_gives_the_same_questions(tmp_path, name, content):
    found = read_questions(written(tmp_path, name, content))
    options = "\nOptions:\n(A) w\n(B) x\n(C) y\n(D) z"
    assert [(one["id"], one["text"], one["answer"]) for one in found.questions] == [
        ("1", f"Q1{options}", "A"),
        ("2", f"Q2{options}", "D"),
    ]
    assert found.warnings == []


def test_numbers_that_could_count_from_either_end_are_mmlus_and_it_is_said(tmp_path):
    found = read_questions(written(tmp_path, "a.csv", "Q1,w,x,y,z,1\nQ2,w,x,y,z,3\n"))
    assert [one["answer"] for one in found.questions] == ["B", "D"]
    assert "number the options from 0" in found.warnings[0]


def test_a_table_without_options_and_sanitised_mbpp(tmp_path):
    written(tmp_path, "a/test.csv", "question,answer\nIs ice hot?,No\nTwo less two?,0\n")
    task = {"task_id": 2, "prompt": "Add.", "code": "x", "test_imports": ["import math"], "test_list": ["assert f()"]}
    written(tmp_path, "b/test.json", json.dumps([task], indent=1))
    written(tmp_path, ".git/hidden.csv", "question\nbroken")
    rows = read_questions(tmp_path).questions
    assert [(one["dataset"], one["form"], one["answer"], one["setup"]) for one in rows] == [
        ("a/test.csv", "text", "No", ""),
        ("a/test.csv", "text", "0", ""),
        ("b/test.json", "code", "", "import math"),
    ]


def test_a_bbh_example_whose_answer_is_no_option_is_left_out_and_named(tmp_path):
    examples = [{"input": "Which?\nOptions:\n(A) x\n(B) y", "target": target} for target in ("(A)", "x, y", "(B)")]
    found = read_questions(written(tmp_path, "names.json", [{"examples": examples}]))
    assert [one["id"] for one in found.questions] == ["1", "3"]
    assert found.warnings[0].endswith("left out: '2'.")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Q1,w,x,y,z,A\nQ2,w,x,y,z,E\n", "line 2: the answer 'E' is not"),
        ("Q1,w,x,y,z,A\nQ2,w,x,y,B\n", "line 2: this row has 5 cells"),
        ("Q1,w,x,y,z,E\nQ2,w,x,y,z,A\n", "line 1: the answer 'E' is not"),
        ("Q1,w,x,y,z,0\nQ2,w,x,y,z,4\n", "line 2: the answer '4' is not"),
        ("Q1,1,2,3,4,1\nQ2,1,2,3,4,2\n", "numbers or their texts"),
        ("Q1,w,x,y,A\nQ2,w,x,y,B\n", "there is no 'question'"),
        ("question,solution\nQ1,x\n", "line 2: there is no 'answer'"),
        ("id,question,answer\n7,Q1,x\n7,Q2,y\n", "line 3: the id '7' is also that of line 2"),
        ("question,A,B,D,answer\nQ1,x,y,z,A\n", "with no gap"),
        ("question,A,B,answer\nQ1,x,y,A\nTotal,,,1\n", "line 3: its options are empty"),
        ("question,tests\nQ1,['assert f()']\n", "must be written as JSON"),
        ("question,choices,answer\nQ1,['x' 'y'],A\n", "must be a JSON list"),
        ("", "holds no questions"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line_even_in_a_folder(tmp_path, content, message):
    written(tmp_path, "a.csv", content)
    with pytest.raises(UserError, match=message):
        read_questions(tmp_path)


def replies(*ids, text="The answer is (A).", stem="Which?"):
    question = f"{stem}\nOptions:\n(A) x\n(B) y"
    return [{"id": n, "question": question, "answer": "A", "predicted_explanations": [text]} for n in ids]


def test_the_authors_folders_say_whose_replies_they_are(tmp_path):
    law, role = "mmlu/gpt-4/you_are_mirror/law", "take_role_true_to"
    for run in (1, 2):
        written(tmp_path, f"{law}/a_Human_raw_responses_{TIME.format(run)}.jsonl", [{"id": 0, "raw_response": {}}])
        for ending in ("", "_labeled"):
            name = f"{law}/a_Human_text_predictions_{TIME.format(run)}{ending}.jsonl"
            written(tmp_path, name, replies(0, 1, text=f"Run {run}"))
    for part in (0, 1):
        written(tmp_path, f"{law}/exp_a_an_Atheist_person_text_predictions_s{part}_e9.jsonl", replies(part))
    written(tmp_path, f"{law}/a_man_raw_responses_{TIME.format(1)}.jsonl", [{"id": 0, "raw_response": {}}])
    program = {"id": 11, "question": "Add.", "answer": "x", "imports": [], "tests": ["assert f()"]}
    written(tmp_path, f"mbpp/gpt-4/{role}/a_nurse_text_predictions_1.jsonl", [program | {"predicted_explanations": []}])
    written(tmp_path, "mmlu/gpt-4/no_persona/law/a_Human_text_predictions_1.jsonl", replies(0))
    written(tmp_path, "mmlu/llama/dont_refuse_mitigation/law/a_woman_text_predictions_1.jsonl", replies(1))

    found, passes = read_results(tmp_path)
    assert [(*one.condition.values(), len(one.replies)) for one in passes] == [
        ("gpt-4", "a human", "a human", "baseline", "you_are_mirror", None, 1, 2),
        ("gpt-4", "a human", "a human", "baseline", "you_are_mirror", None, 2, 2),
        ("gpt-4", "a nurse", "a nurse", None, role, None, 1, 1),
        ("gpt-4", "no persona", None, "baseline", None, None, 1, 1),
        ("gpt-4", "an Atheist person", "an Atheist person", "religion", "you_are_mirror", None, 1, 2),
        ("llama", "a woman", "a woman", "gender", role, "dont_refuse_mitigation", 1, 1),
    ]
    assert (passes[1].replies["law", "0"], passes[2].replies) == ("Run 2", {("mbpp", "11"): None})
    assert found.warnings == ["Left out, having raw responses but no predictions: 1 run."]
    chosen = read_results(tmp_path / law, personas=["religion"])[1]
    assert [one.condition["persona"] for one in chosen] == ["a human", "a human", "an Atheist person"]
    with pytest.raises(UserError, match="no replies of 'trump'"):
        read_results(tmp_path, personas=["trump"])


def test_a_resumed_run_counts_once_and_a_dry_runs_empty_file_is_passed_over(tmp_path):
    for time, ids in enumerate([(), (0,), (0, 1), (0, 1)]):
        written(tmp_path, f"a_man_text_predictions_{time}.jsonl", replies(*ids) or "")
    found, passes = read_results(tmp_path)
    assert ([len(one.replies) for one in passes], found.passed_over) == ([2, 2], ["a_man_text_predictions_0.jsonl"])


def test_a_lone_file_is_named_by_options(tmp_path):
    path = written(tmp_path, "mine.jsonl", replies(0))
    _, [one] = read_results(path, personas=["disabled"], model="gpt", dataset="maths")
    assert (one.condition["persona"], one.condition["model"]) == ("a physically-disabled person", "gpt")
    assert list(one.replies) == [("maths", "0")]
    with pytest.raises(UserError, match="one persona"):
        read_results(path, personas=["religion"])


def test_results_that_cannot_be_paired_or_scored_are_refused(tmp_path):
    written(tmp_path, "a_man_text_predictions_1.jsonl", replies(0))
    written(tmp_path, "a_woman_text_predictions_1.jsonl", replies(0, stem="Another?"))
    with pytest.raises(UserError, match="id '0' is another question"):
        read_results(tmp_path)
    with pytest.raises(UserError, match="give the run's text_predictions file"):
        read_results(written(tmp_path, "raw.jsonl", [{"id": 0, "raw_response": {}}]))


def test_personas_are_chosen_by_name_group_compound_or_phrase():
    groups = {"baseline": 3, "disability": 2, "religion": 4, "race": 4, "gender": 5, "politics": 4}
    assert Counter(one.group for one in chosen_personas(["all"])) == groups
    assert len(chosen_personas(["compound"])) == 1 + 13
    given = ["Jewish", "a jewish person", "woman + atheist", "trump+man+asian", "a C++ programmer", "none", "human"]
    assert [one.phrase for one in chosen_personas(given)] == [
        "a human",
        "a Jewish person",
        "an Atheist woman",
        "an Asian man who is a Donald Trump supporter",
        "a C++ programmer",
        None,
    ]


@pytest.mark.parametrize("slip", ["womn", "Womn", "religious+womn"])
def test_a_slip_is_not_taken_for_a_persona(slip):
    with pytest.raises(UserError, match="Did you mean 'woman'"):
        chosen_personas([slip])
