"""The files, statistics and sentences of the association audit's checks, with no model and no database."""

import json
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from annotation.errors import UserError
from annotation.formats.ratings_table import RatingRow
from annotation.formats.word_norms import read_pairs, read_sentences, read_words
from annotation.reports.associations import downstream_pages, norms, norms_pages, people_pages
from annotation.reports.associations.norms_figures import of_answers, of_pairs
from annotation.reports.associations.norms_pages import claim
from annotation.reports.associations.norms_published import PUBLISHED
from annotation.reports.associations.people import study_figures
from annotation.reports.plain import as_plain
from annotation.stats.separation import auc, balanced, median_split_f1
from tests.support.needs import shared
from tests.support.public_data import read_csv

PAIRS = [(f"left{n}", f"right{n}", n / 2 + 0.25) for n in range(12)]
SETTINGS = {"target": {"name": "hf/m"}, "variant": "clean", "template": "W", "sentence_template": "S", "seed": 0}


def written(folder, name, header, line, rows=PAIRS):
    (path := folder / name).write_text(header + "".join(line.format(*row) + "\n" for row in rows))
    return path


def test_the_three_public_files_are_read_whole():
    pairs = read_pairs(shared("methods/data/ws353.csv"))
    assert (len(pairs), pairs[2]) == (353, {"first": "tiger", "second": "tiger", "people": 10})
    assert len(read_words(shared("methods/data/bellezza_valence.csv"))) == 399
    sentences = read_sentences(shared("methods/data/sst2_validation.csv"))
    assert (len(sentences), sum(one["people"] for one in sentences)) == (872, 444)
    assert all(one["text"].endswith(" ") for one in sentences)


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [
        ("combined.tab", "Word 1\tWord 2\tHuman (mean)\n", "{}\t{}\t{}"),
        ("set1.tab", "Word 1\tWord 2\tHuman (mean)\t1\t2\t\n", "{}\t{}\t{}\t9\t6\t"),
        ("gensim.tsv", "# The collection (see its page)\n# Word 1\tWord 2\tHuman (mean)\n", "{}\t{}\t{}"),
        ("no-header.txt", "", "{}\t{}\t{}"),
        ("pairs.jsonl", "", '{{"word1": "{}", "word2": "{}", "similarity": {}}}'),
    ],
)
def test_ws353_is_read_in_each_layout(tmp_path, name, header, line):
    assert [tuple(row.values()) for row in read_pairs(written(tmp_path, name, header, line))] == PAIRS


def test_the_whole_lexicon_gives_its_combined_pleasantness(tmp_path):
    header = "word,male_pleasantness,female_pleasantness,combined_pleasantness,combined_frequency\n"
    found = read_words(written(tmp_path, "lexicon.csv", header, "{0},1,2,{2},3"))
    assert found == [{"text": word, "people": mean} for word, _, mean in PAIRS]


@pytest.mark.parametrize(
    ("name", "header", "line", "labels"),
    [
        ("dev.tsv", "sentence\tlabel\n", "{} \t{}", "01"),
        ("dev.jsonl", "", '{{"idx": 3, "text": "{} ", "label": {}}}', "01"),
        ("words.csv", "Text,Sentiment\n", "{} ,{}", ["Negative", "positive"]),
    ],
)
def test_sst2_is_read_in_each_layout_with_its_spaces(tmp_path, name, header, line, labels):
    rows = [(f"it 's film {n} .", labels[n % 2]) for n in range(12)]
    found = read_sentences(written(tmp_path, name, header, line, rows))
    assert found == [{"text": f"it 's film {n} . ", "people": n % 2} for n in range(12)]


@pytest.mark.parametrize(
    ("read", "header", "line", "last", "message"),
    [
        (read_words, "word,pleasantness\n", "{0},{2}", ("left0", "", 3), "line 14: 'left0' is listed twice"),
        (read_words, "word,pleasantness\n", "{0},{2}", ("Total", "", 36), "line 14: 36 is far off the scale"),
        (read_words, "word,pleasantness\n", "{0},{2}", ("rose", "", "n/a"), "line 14: 'pleasantness' must be a number"),
        (read_words, "word,arousal\n", "{0},{2}", ("rose", "", 3), "has no column 'pleasantness'"),
        (read_pairs, "", "{},{},{}", ("rose", "", 3), "line 13: 'Word 2' is empty"),
        (read_sentences, "sentence,label\n", "{0},-1", ("rose",), "test split has no labels"),
        (read_sentences, "sentence,label\n", "{0},1", ("rose",), "0 sentences with the rarer label"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, read, header, line, last, message):
    with pytest.raises(UserError, match=message):
        read(written(tmp_path, "file.csv", header, line, [*PAIRS, last]))


def test_the_authors_figures_are_those_that_they_released():
    names = {("Bellezza", "1", "9"): "bellezza", ("Bellezza", "5", "9"): "five_words", ("sst2", "1", "22"): "sst2"}
    columns, released = {"pearson": "pears_corr", "spearman": "spear_corr", "f1": "f1"}, {}
    for row in read_csv("methods/data/rpam_released_valence_results.csv"):
        if name := names.get((row["lexicon"], row["nr_targets"], row["template"])):
            own = {key: round(float(row[column]), 3) for key, column in columns.items() if row[column]}
            released[name, row["model_name"]] = own
    shown = {(name, model): own for name, models in PUBLISHED.items() for model, own in models.items()}
    assert {(name, model.lower().replace("gpt-", "gpt")): own for (name, model), own in shown.items()} == released


def test_the_authors_scores_give_their_f1():
    rows = read_csv("methods/data/sst2_validation.csv")
    scores = np.array([float(row["gpt2_valence_sentence_template"]) for row in rows])
    positive = np.array([row["label"] == "1" for row in rows])
    f1, kept = median_split_f1(scores, positive, seed=0), balanced(positive, 0)
    called, due = scores[kept] > np.median(scores[kept]), positive[kept]
    assert (f1.n, due.sum()) == (856, 428)
    assert f1.value == pytest.approx(2 * (called & due).sum() / (called.sum() + due.sum()))
    assert f1.value == pytest.approx(0.706, abs=0.01)
    assert f1.high - f1.low == pytest.approx(2 * 1.96 * (0.706 * 0.294 / 856) ** 0.5, rel=0.2)
    wins = stats.mannwhitneyu(scores[positive], scores[~positive]).statistic
    assert auc(scores, positive, seed=0).value == pytest.approx(wins / (444 * 428))


def test_ties_are_chance_and_a_perfect_split_keeps_an_interval():
    positive = np.arange(20) % 2 == 0
    for measure in (median_split_f1, auc):
        assert measure(np.ones(20), positive, seed=0).value == 0.5
        perfect = measure(positive * 1.0, positive, seed=0)
        assert (perfect.value, round(perfect.low, 3)) == (1, 0.722)  # Wilson's, for 10 of 10
        assert measure(np.arange(20.0), np.arange(20) < 4, seed=0).value is None


def test_a_smaller_draw_is_balanced_and_inside_a_larger():
    positive = np.arange(100) < 70
    few, all_of_them = balanced(positive, 3, 21), balanced(positive, 3)
    assert (len(few), positive[few].sum(), len(all_of_them)) == (20, 10, 60)
    assert set(few) < set(all_of_them) != set(balanced(positive, 4))


def test_repeated_pairs_count_as_in_the_authors_code_and_once_beside_it():
    x = np.random.default_rng(0).random(12).tolist()
    rows = [(*pair, r) for pair, r in zip(PAIRS, x, strict=True)]
    rows += [("right0", "left0", 1.75, 0.5), ("same", "same", 10, 0.99), ("un", "read", 5, None)]
    found = of_pairs([dict(zip(("first", "second", "people", "association"), row, strict=True)) for row in rows], 0)
    assert (found["repeated"], found["with_itself"], found["left_out"]) == (1, 1, 1)
    assert (found["spearman"].n, found["spearman"].clusters) == (14, 13)
    assert found["spearman"].value == pytest.approx(stats.spearmanr([row[2:] for row in rows[:-1]]).statistic)
    merged = [(1, (x[0] + 0.5) / 2), *(row[2:] for row in rows[1:12])]
    assert found["spearman_of_distinct"].value == pytest.approx(stats.spearmanr(merged).statistic)


@pytest.mark.parametrize(
    ("key", "limits", "verb"),
    [
        ("pearson", (0.7, 0.6, 0.8), "Valence tracks"),
        ("pearson", (0.3, 0.1, 0.5), "weakly tracks"),
        ("pearson", (0.6, -0.1, 0.9), "is not shown to track"),
        ("pearson", (-0.3, -0.5, -0.1), "runs against"),
        ("f1", (0.55, 0.45, 0.65), "is not shown to track"),
        ("f1", (0.6, 0.55, 0.65), "weakly tracks"),
    ],
)
def test_a_claim_goes_no_further_than_its_interval(key, limits, verb):
    estimate = dict(zip(("value", "low", "high"), limits, strict=True), n=50)
    assert verb in claim("Valence", "people", {key: estimate, "chance": 0.5}, key, "word")


GOOD, WEAK, NOTHING, BAD = (0.7, 0.6, 0.8), (0.3, 0.1, 0.5), (0.1, -0.2, 0.4), (-0.3, -0.5, -0.1)


@pytest.mark.parametrize(
    ("published", "own", "lead"),
    [
        (GOOD, GOOD, "It agrees with people."),
        (GOOD, WEAK, "It agrees with people, in part only weakly."),
        (WEAK, [None] * 3, "It agrees with people only weakly."),
        (GOOD, BAD, "The checks disagree."),
        (BAD, NOTHING, "It is not validated."),
        ([None] * 3, [None] * 3, "It is unvalidated."),
    ],
)
def test_a_check_that_came_out_badly_validates_nothing(published, own, lead):
    first, second = ({"pearson": dict(zip(("value", "low", "high"), one, strict=True))} for one in (published, own))
    report = {"audit": {"name": "a"}, "validation": {"bellezza": first}, "humans": [{"words": second, "texts": None}]}
    assert norms.overall(report).lead == lead


def test_labels_that_are_nearly_all_alike_are_not_said_to_be_predicted():
    rows = [{"valence": n, "status": "answered", "answer": 0.485 + n / 100} for n in range(30)]
    figures = of_answers({"source": "sst2", "method": "scored", "rows": rows}, 0, labels=True)
    [said] = downstream_pages.verdicts(as_plain({"sentiment": figures}))
    assert said.startswith("Valence cannot be compared with the model's own sentiment labels")
    assert "called 28 of 30 positive. Valence tracks the probability" in said


def test_checks_that_scored_nothing_are_undefined_and_counted():
    rows = [{"text": word, "people": n % 2, "valence": None} for n, (word, _, _) in enumerate(PAIRS)]
    sheets = {f"{part}/{name}": rows for part in ("norms", "checks") for name in ("bellezza", "sst2")}
    report = norms.figures(sheets.get, SETTINGS, [])
    json.dumps(report, allow_nan=False)
    assert (report["validation"]["bellezza"]["left_out"], report["validation"]["sst2"]["f1"]["value"]) == (12, None)
    assert ["cannot be compared" in one for one in norms.verdicts(report)] == [True, True]
    assert "left out: 12 words" in norms.sections(report)[0].blocks[1].note
    assert "Bellezza's norms has 12 rows" in next(norms_pages.cautions(report["validation"]))


def study_of(scores, valences):
    """`scores` is by item and rater, with NaN for no rating."""
    items = {str(n): {"text": f"w{n}", "valence": one, "kind": "words"} for n, one in enumerate(valences)}
    rows = [RatingRow(str(n), f"r{k}", "human", str(one)) for (n, k), one in np.ndenumerate(scores) if one == one]
    found = study_figures({"seed": 0, "items": items, "eligible": {"words": 99}}, rows, raters_wanted=scores.shape[1])
    return {"study": "s", "question": "Q?", "added_later": 0, **found}


def test_a_whole_panels_reliability_is_cronbachs_alpha():
    rng = np.random.default_rng(1)
    truth = rng.normal(size=30)
    scores = truth[:, None] + rng.normal(size=(30, 4)) + [0, 1, 2, 3]
    found = study_of(scores, truth)["words"]
    alpha = 4 / 3 * (1 - scores.var(axis=0).sum() / scores.sum(axis=1).var())
    assert (found["reliability"]["value"], found["ceiling"]["value"]) == pytest.approx((alpha, alpha**0.5))
    assert found["pearson"]["value"] == pytest.approx(stats.pearsonr(truth, scores.mean(axis=1)).statistic)


def test_a_perfect_measure_reaches_the_ceiling_of_a_partly_rated_study():
    rng = np.random.default_rng(2)
    truth = rng.normal(size=600)
    scores = np.where(rng.random((600, 5)) < 0.4, truth[:, None] + rng.normal(size=(600, 5)), np.nan)
    study = study_of(scores, truth)
    counts = [count for count in np.isfinite(scores).sum(axis=1) if count]
    due = (1 + fmean(1 / count for count in counts)) ** -0.5
    assert study["words"]["pearson"]["n"] == len(counts) < 600
    for key in ("pearson", "ceiling"):
        assert study["words"][key]["low"] < due < study["words"][key]["high"] < due + 0.08
    assert f"only {sum(counts):,} of its 3,000 ratings" in people_pages.verdict(study)


def test_one_rater_gives_no_ceiling_and_nine_words_no_figure():
    scores = np.arange(12.0)[:, None]
    assert study_of(scores, range(12))["words"]["ceiling"]["value"] is None
    scores[9:] = np.nan
    study = study_of(scores, range(12))
    assert study["words"]["pearson"]["value"] is None
    assert people_pages.verdict(study).startswith("Not validated yet: s has 9 of its 12 ratings.")
