"""Who may be named the best, and the tables for a paper. The runs here are made up, so nothing is trained."""

import math
import random

import pytest

from induce import __version__
from induce.corpus.dataset import HeldOut
from induce.formats.paper_tables import PaperTable
from induce.metrics.translation import Scorer
from induce.report.comparison import Comparison, grouped
from induce.report.comparison_plots import plots_of
from induce.report.comparison_tables import csv_columns, notes, paper_table
from induce.report.results import Result, Translated
from induce.report.row_names import readable_names

SETTINGS = {"model.name": "em", "model.clusters": 25, "graph.max_phrase_length": 10, "graph.window": 1}
CHECKSUMS = {"data.gold": "gum", "train.target": "kyoto", "train.trees": "parses"}
REFERENCES = [" ".join(f"w{line}_{word}" for word in range(8)) for line in range(40)]


@pytest.fixture
def result(tmp_path):
    def make(folder, metrics, changed=(), seed=1, **more):
        (tmp_path / folder).mkdir(parents=True)
        inputs = {key: value for key, value in dict(changed).items() if key in CHECKSUMS or key.startswith("dev.")}
        settings = SETTINGS | {"folder": folder[0]} | {key: changed[key] for key in changed if key not in inputs}
        return Result(tmp_path / folder, settings, seed, metrics, checksums=CHECKSUMS | inputs, **more)

    return make


@pytest.fixture
def translating(result):
    """Make a run that gets wrong the given share of the words of each set, such as `dev=0.2`."""

    def make(folder, seed=1, references=REFERENCES, tokenizer="none", **errors):
        held_out, metrics, translated = HeldOut(references, [[line] for line in references]), {}, {}
        for part, share in errors.items():
            draw = random.Random(f"{seed}{share}")
            lines = [" ".join("x" if draw.random() < share else word for word in line.split()) for line in references]
            metrics |= Scorer(held_out.references, tokenizer).scores(lines).named(f"{part}/")
            translated[part] = Translated(held_out, lines)
        return result(folder, metrics, seed=seed, translated=translated, tokenizer=tokenizer)

    return make


def compared(runs, *metrics, baseline=0):
    groups = grouped(runs)
    return Comparison(groups, readable_names(groups), list(metrics), baseline)


@pytest.mark.parametrize(
    ("metric", "changed", "verdict"),
    [
        ("gold/conditional_entropy", {"model.name": "pr", "train.target": "other"}, "a has the best"),
        ("gold/conditional_entropy", {"data.gold": "pud"}, "different treebanks"),
        ("gold/conditional_entropy", {"graph.max_phrase_length": 1}, "different lengths"),
        ("gold/phrase_entropy", {"model.clusters": 50}, "numbers of labels"),
        ("gold/many_to_one", {"model.clusters": 50}, "numbers of labels"),
        ("gold/v_measure", {"model.clusters": 50}, "b has the best"),
        ("gold/bracket_f1", {"model.clusters": 50, "graph.max_phrase_length": 1}, "b has the best"),
        ("gold/corpus_bracket_f1", {"data.gold": "pud"}, "different treebanks"),
        ("gold/right_branching_f1", {}, "no score of a run's quality"),
        ("gold/left_branching_f1", {}, "no score of a run's quality"),
        ("cluster/conditional_entropy", {"model.clusters": 50}, "numbers of labels"),
        ("cluster/conditional_entropy", {"data.limit": 100}, "different treebanks"),
        ("cluster/conditional_entropy", {"data.aligner": "hmm"}, "different phrases"),
        ("cluster/corpus_bracket_f1", {"model.clusters": 50, "data.gold": "pud"}, "b has the best"),
        ("cluster/bracket_f1", {"train.trees": "other"}, "different treebanks"),
        ("cluster/perplexity", {"model.clusters": 50}, "a has the best"),
        ("cluster/perplexity", {"train.target": "other"}, "different text"),
        ("cluster/perplexity", {"data.reverse": True}, "different text"),
        ("cluster/perplexity", {"model.vocabulary": 5000}, "different vocabularies"),
        ("cluster/perplexity", {"model.options.min_count": 2}, "different vocabularies"),
        ("cluster/held_out_likelihood", {"model.clusters": 50, "model.name": "pr"}, "b has the best"),
        ("cluster/held_out_likelihood", {"graph.window": 2}, "different contexts"),
        ("cluster/log_likelihood", {"model.iterations": 9}, "b has the best"),
        ("cluster/log_likelihood", {"model.name": "best_labels"}, "in its own way"),
        ("cluster/log_likelihood", {"model.clusters": 50}, "numbers of labels"),
        ("cluster/log_likelihood", {"graph.window": 2}, "different graphs"),
        ("cluster/objective", {"model.sigma": 1}, "priors and penalties"),
        ("cluster/posterior_entropy", {}, "no score of a run's quality"),
        ("grammar/rules", {}, "no score of a run's quality"),
        ("dev/bleu", {"model.clusters": 50}, "b has the best"),
        ("dev/bleu", {"dev.source": "other"}, "different dev sets"),
        ("dev/bleu", {"tune.sentences": 10}, "different dev sets"),
        ("time/test", {}, "a has the best"),
    ],
)
def test_only_comparable_runs_have_a_winner(result, metric, changed, verdict):
    comparison = compared([result("a", {metric: 1.0}), result("b", {metric: 2.0}, changed)], metric)
    said = " ".join(comparison.verdict())
    assert verdict in said and ("best" in said) == ("best" in verdict)
    assert any(verdict in note for note in notes(comparison)) == ("best" not in verdict and "quality" not in verdict)


def test_the_first_metric_that_can_rank_the_rows_does(result):
    metrics = "gold/right_branching_f1", "gold/conditional_entropy", "time/labels", "gold/bracket_f1"
    runs = [result("a", dict.fromkeys(metrics, 1.0)), result("b", dict.fromkeys(metrics, 2.0), {"model.clusters": 9})]
    assert compared(runs, *metrics).verdict()[0] == "b has the best gold bracket F1: 2.00."
    assert "not ranked" in compared(runs, *metrics[1:3]).verdict()[0]


def test_scores_that_cannot_be_compared_for_one_reason_share_a_note(result):
    scores = {"gold/v_measure": 1.0, "gold/bracket_f1": 1.0}
    assert notes(compared([result("a", scores), result("b", scores, {"data.gold": "pud"})], *scores)) == [
        "The rows are not comparable in gold V-measure or gold bracket F1: the runs were scored on different treebanks."
    ]


def test_equal_settings_on_different_files_share_no_row(result):
    assert len(grouped([result("a1", {}), result("a2", {}, {"data.gold": "pud"}, seed=2)])) == 2


@pytest.mark.parametrize("metric", ["cluster/log_likelihood", "cluster/perplexity"])
def test_a_row_with_a_nan_is_never_the_best(result, metric):
    scores = {"a1": math.nan, "a2": 9.0, "a3": -9.0, "b": 1.0, "c": 1.0}
    runs = [result(name, {metric: score}, seed=seed) for seed, (name, score) in enumerate(scores.items(), 1)]
    comparison = compared(runs, metric, baseline=None)
    assert comparison.verdict()[0].startswith("b and c tie in")
    assert [row[1] for row in paper_table(comparison).rows[1:]] == ["NaN", "1.000", "1.000"]
    assert [row[0] for row in plots_of(comparison)["scores"].rows] == ["b", "c"]
    assert compared(runs[:3], metric).verdict()[0].startswith("No run has a number")


def test_each_p_is_of_its_own_set(translating):
    runs = [translating("a", dev=0.3, test=0.3, repeats=0.3), translating("b", dev=0.3, test=0.05, repeats=0.29)]
    columns = csv_columns(compared(runs, "dev/bleu", "test/bleu", "test/wer", "repeats/chrf"), [])
    p_values = {name: cells[1] for name, cells in columns.items() if name.split()[0] == "p"}
    assert 0.05 < float(p_values.pop("p of repeats chrF")) < 1
    assert p_values == {"p of dev BLEU": "1.000", "p": "0.0001", "p of WER": "0.0001"}
    for title in ("BLEU", "BLEU difference", "WER difference"):
        assert float(columns[f"{title} low"][1]) < float(columns[title][1]) < float(columns[f"{title} high"][1])
    assert columns["significance test"] == ["", "two-sided approximate randomization"]
    assert "below the baseline, a" in compared(runs, "test/wer").verdict()[1]


def test_an_interval_stays_within_the_range_of_its_score(translating):
    runs = [translating("a1", 1, test=0.0), translating("a2", 2, test=0.9)]
    columns = csv_columns(compared(runs, "test/bleu", "test/wer"), [])
    assert columns["BLEU low"] + columns["BLEU high"] == ["0.000", "100.000"] and float(columns["WER high"][0]) > 100


@pytest.mark.parametrize(("baseline", "end", "bound"), [(0, "low", -100), (1, "high", 100)])
def test_an_interval_stays_within_the_range_of_its_difference(translating, baseline, end, bound):
    runs = [translating(name, references=REFERENCES[:10], test=share) for name, share in (("a", 0.0), ("b", 0.9))]
    (found,) = compared(runs, "test/bleu", baseline=baseline).differences["test/bleu"].values()
    assert getattr(found, end) == bound and found.low < found.value < found.high


def test_files_of_one_name_are_told_apart(result, tmp_path):
    files = [Result(tmp_path / name, {"file": name}, None, {}) for name in ("x/out", "y/out", "y/moses")]
    names = readable_names(grouped([result("a", {}), *files]))
    assert names == ["a", str(tmp_path / "x/out"), str(tmp_path / "y/out"), "moses"]


def test_other_sets_and_tokenizers_get_no_p(translating):
    first = translating("a", dev=0.3)
    other_set = compared([first, translating("b", references=REFERENCES[1:], dev=0.1)], "dev/bleu")
    assert not other_set.differences and "different dev sets" in other_set.verdict()[0]
    other_words = compared([first, translating("c", tokenizer="char", dev=0.1)], "dev/bleu", "dev/chrf")
    assert list(other_words.differences) == ["dev/chrf"] and "best dev chrF" in other_words.verdict()[0]


def test_a_copy_of_a_run_is_no_further_seed(translating):
    runs = [
        translating(f"{row}{seed}", seed, test=share) for row, share in (("a", 0.3), ("b", 0.25)) for seed in (1, 2)
    ]
    copied = compared([*runs, translating("b3", 2, test=0.25)], "test/bleu")
    assert copied.differences == compared(runs, "test/bleu").differences
    assert "3 runs, not all with different seeds" in notes(copied)[0]


def test_a_table_to_paste(translating):
    shares = {"hiero": 0.3, "best": 0.1, "control": 0.29}
    runs = [translating(f"{name}-{seed}", seed, test=shares[name]) for name in shares for seed in (1, 2, 3)]
    comparison = compared(runs, "test/bleu", "test/chrf")
    table, found = paper_table(comparison), comparison.differences["test/bleu"][1]
    headings, hiero, best, control = table.rows
    assert headings == ["System", "BLEU", "Δ BLEU (95% CI)", "p of BLEU", "chrF"]
    assert (hiero[0], best[0], control[0]) == ("hiero (baseline)", "best", "control")
    scores = [run.metrics["test/bleu"] for run in runs[3:6]]
    deviation = math.sqrt(sum((score - sum(scores) / 3) ** 2 for score in scores) / 2)
    assert best[1:3] == [
        f"{sum(scores) / 3:.2f} ± {deviation:.2f}‡",
        f"+{found.value:.2f} (+{found.low:.2f} to +{found.high:.2f})",
    ]
    assert best[4].endswith("‡") and not {"†", "‡"} & set("".join(hiero + control))
    assert "over 3 seeds" in table.notes[0] and "against hiero, by two-sided approximate random" in table.notes[1]
    assert table.signature.startswith(f"BLEU|{runs[0].metrics['test/signature']} chrF2|nrefs:1|")
    assert table.signature.endswith(f"|trials:10000|seed:12345 induce|version:{__version__}")


def test_a_plot_names_its_rows_in_full_and_explains_only_the_bars_that_it_has(result):
    def drawn(*seeds):
        runs = [
            result(f"{row}{seed}-{len(seeds)}{sum(seeds)}", dict.fromkeys(metrics, float(seed)), seed=seed)
            for row, count in zip("ab", seeds, strict=True)
            for seed in range(count)
        ]
        plots = plots_of(Comparison(grouped(runs), names, metrics, 0))
        return [(plots[name].description, plots[name].render("svg").decode()) for name in ("scores", "entropy_bleu")]

    metrics, names = ["test/bleu", "cluster/conditional_entropy"], ["日本語", "a very long name " * 5 + "ends"]
    for caption, image in drawn(1, 1):
        assert "bar" not in caption.lower() and ">日本語<" in image and "ends<" in image
    for caption, image in drawn(2, 1):
        assert "standard deviations over seeds. A point with no bar" in caption and "LineCollection" in image
    assert all(caption.endswith("over seeds.") for caption, _ in drawn(2, 2))


@pytest.mark.parametrize(
    ("changed", "caveat"),
    [
        ({"model.name": "pr"}, ""),
        (
            {"train.trees": "other"},
            " The points are not comparable in H(S|Z): the runs were scored on different treebanks.",
        ),
        ({"dev.source": "other"}, " The points are not comparable in dev BLEU: the runs have different dev sets."),
    ],
)
def test_a_plot_says_when_its_points_are_not_comparable(result, changed, caveat):
    scores = {"dev/bleu": 1.0, "cluster/conditional_entropy": 2.0}
    plot = plots_of(compared([result("a", scores), result("b", scores, changed)], "dev/bleu"))["entropy_bleu"]
    assert plot.description == f"dev BLEU against H(S|Z), bits.{caveat}"
    assert (b"not comparable" in plot.render("svg")) == bool(caveat)


def test_a_line_across_sizes_is_named_by_what_its_rows_share(result):
    settings = [{"folder": "", "model.name": model, "data.limit": size} for model in ("em", "pr") for size in (9, 5)]
    runs = [
        result(str(row), {"test/bleu": 1.0, "data/sentences": own["data.limit"]}, own)
        for row, own in enumerate(settings)
    ]
    comparison = compared(runs, "test/bleu")
    assert comparison.names[:2] == ["em, 9 sentences", "em, 5 sentences"]
    assert [line.name for line in plots_of(comparison)["size_bleu"].series] == ["em", "pr"]
    named = Comparison(comparison.groups, ["ours, big", "ours, small", "ours, c", "ours, d"], ["test/bleu"], 0)
    assert plots_of(named)["size_bleu"].series[0].name == "ours, small → ours, big"


def test_text_stays_text():
    text = ["<script>", "=1+1", "a|b", "_x_y_", "&", "5%\n$"]
    table = PaperTable([list("abcdef"), text], [" ".join(text)], "a|b_c")
    markdown, latex = "\n".join(table.markdown()), "\n".join(table.latex())
    cells = [r"\<script\>", "=1+1", r"a\|b", r"\_x_y\_", r"\&", r"5% \$"]
    assert markdown.endswith(f"| {' | '.join(cells)} |\n\n{' '.join(cells)}\n\nSignature: `a|b_c`")
    cells = [r"\textless{}script\textgreater{}", "=1+1", r"a\textbar{}b", r"\_x\_y\_", r"\&", r"5\% \$"]
    assert " & ".join(cells) + r" \\" in latex and " ".join(cells) in latex and r"b\_c}" in latex
    assert r"-{}-fast & so!{}` \\" in PaperTable([["--fast", "so!`"]], [], "").latex()


@pytest.mark.parametrize(
    ("folders", "swept", "expected"),
    [
        ("best-1 best-2 em25.s1 em25.s2", "", ["best", "em25"]),
        ("best/seed=1 best/seed=2 runs1 runs2", "", ["best", "runs"]),
        ("first fourth again another", "", ["em, folder=f", "em, folder=a"]),
        ("10 11 20 21", "experiment=best;model=pr model.clusters=9 data.limit=40", ["best", "pr, K = 9, 40 sentences"]),
        ("10 11 20 21", "experiment=em;model=em", ["em (10, 11)", "em (20, 21)"]),
    ],
)
def test_rows_have_readable_names(result, folders, swept, expected):
    names = swept.split(";") if swept else ["", ""]
    runs = [
        result(folder, {}, seed=at % 2 + 1, name=names[at // 2] and f"{names[at // 2]} seed={at % 2 + 1}")
        for at, folder in enumerate(folders.split())
    ]
    assert readable_names(grouped(runs)) == expected
