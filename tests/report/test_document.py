import io
import re
import subprocess
import sys
from html import unescape

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex

from harlab.report import Report


def page_of(results):
    return (results.folder / "report.html").read_text(encoding="utf-8")


def words(markup):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", markup, flags=re.S)).split())


def answer_of(results):
    return words(re.search(r'<p class="answer">(.*?)</p>', page_of(results), re.S)[1])


def test_every_kind_of_study_gets_its_summary_its_cautions_and_no_nan(any_results):
    text = words(page_of(any_results))
    for sentence in any_results.summary() + any_results.cautions():
        assert " ".join(sentence.split()) in text
    assert not re.search(r"\b(nan|NaN)\b", text)


def test_sections_come_in_order_and_only_with_content(studied):
    def titles(name):
        return re.findall("<h2>(.*?)</h2>", page_of(studied(name)))

    start = ["Ranking", "Differences", "Classes", "Hardest subjects"]
    assert titles("full") == [*start, "Search", "Calibration", "Measures", "Data", "Methods"]
    assert titles("incremental")[:5] == [*start, "Learning curves"]
    assert titles("votes only") == ["Ranking", "Classes", "Hardest subjects", "Measures", "Data", "Methods"]
    assert titles("curve begun") == ["Learning curves", "Data", "Methods"]
    assert titles("not begun") == ["Data", "Methods"]


def test_the_answer_is_three_sentences_on_the_best_source_with_the_unsmoothed_score(studied):
    results = studied("full")
    best, answer = results.ranking.loc[results.ranking["mean"].idxmax()], answer_of(results)
    assert answer.startswith(f"On {best['source']}, wide had")
    assert len(re.findall(r"\.( |$)", answer)) == 3
    assert answer.endswith(
        f"Without smoothing, wide on {best['source']} scored {best['accuracy_unsmoothed']:.3f}."
    )


@pytest.mark.parametrize(
    ("study", "said"),
    [
        ("single activity", "Smoothing flatters"),
        ("single activity", "Unsmoothed accuracy"),
        ("single activity", "higher ICC than daily life"),
        ("full", "delays each answer by 0.5 s"),
        ("full", "No probabilities came from voter"),
        ("full", "labelled time is compared: 100.0% of the signal"),
        ("kfold", "are of the fold means"),
        ("kfold", "Only the first repeat counts"),
        ("holdout", "there are no intervals or tests"),
        ("incremental", "Hodges-Lehmann"),
        ("failed", "broken 6 InvalidParameterError"),
        ("unfinished", "Only 9 of 12 fits are done"),
        ("unfinished", "ranked on the subjects that all of them have scored"),
        ("evaluated", "mlp, tested on a new cohort"),
    ],
)
def test_the_page_says_what_the_numbers_rest_on(studied, study, said):
    assert said in words(page_of(studied(study)))


def test_rows_show_the_results_own_numbers(studied):
    results = studied("full")
    text = words(page_of(results))
    for row in results.ranking.itertuples():
        assert f"{row.model} {row.mean:.3f} {row.ci_low:.3f} to {row.ci_high:.3f} {row.median:.3f}" in text
    tables = Report(results).tables
    pairs = tables["differences_models"]
    assert len(pairs) == 9 and (pairs["difference"] >= 0).all()
    for row in pairs.itertuples():
        pair = results.model_comparisons[row.source].pair(row.a, row.b)
        assert (row.ci_low, row.p_adjusted, row.effect_size) == (
            pair.ci[0],
            pair.p_adjusted,
            pair.effect.value,
        )
    for row in tables["agreement-spans"].itertuples():
        agreement, statuses = results.agreements[row.source, row.model, "span_s:outing"]
        assert (row.bias, row.upper_limit, row.icc) == (agreement.bias, agreement.loa[1], agreement.icc.value)
        assert (row.pairs + row.failures, row.cut) == (12, statuses.get("cut", 0))
    confusion = tables["confusion_hip_tree"].set_index("label")
    assert np.array_equal(confusion, results.confusion("hip", "tree"))
    shares = (100 * confusion.loc["stand"] / confusion.loc["stand"].sum()).round().astype(int)
    assert f"stand {' '.join(str(share or '·') for share in shares)}" in text


def test_only_significant_differences_are_bold(studied):
    tables = Report(studied("full")).tables
    significant = pd.concat([tables["differences_models"], tables["differences_sources"]])["significant"]
    section = re.search(r'id="differences".*?</section>', page_of(studied("full")), re.S)[0]
    assert 0 < significant.sum() < len(significant)
    assert ["<b>" in row for row in re.findall("<tr.*?</tr>", section, re.S) if "<td" in row] == list(
        significant
    )


def test_timelines_are_of_the_median_and_the_worst_recording(studied):
    results = studied("holdout")
    windows = results.predictions[results.predictions["model"] == results.ranking["model"][0]]
    accuracy = (
        (windows["label"] == windows["predicted"]).groupby([windows["subject"], windows["recording"]]).mean()
    )
    found = re.findall(r"Subject (\S+), recording (\S+): (\d+) of (\d+)", page_of(results))
    shown = [int(right) / int(count) for *_, right, count in found]
    assert shown == [accuracy[one[:2]] for one in found] == [sorted(accuracy)[3], accuracy.min()]


def test_groups_are_summarised_and_identifying_columns_stay_out(studied):
    results = studied("full")
    row = Report(results).tables["groups"].iloc[0]
    scores = results.scores.query("source == @row.source and model == @row.model and hand == @row.group")
    assert (row["mean"], row["subjects"]) == (pytest.approx(scores["accuracy"].mean()), 3)
    assert "Private" not in page_of(results)


@pytest.mark.parametrize(
    ("study", "said", "unsaid"),
    [
        ("full", "windows of 1 s (10 samples) with 50% overlap", "temperature"),
        ("full", "max_depth = [1, 4] by accuracy on up to 2 inner folds", "2 times"),
        ("full", "paired t test with Holm correction within each source", "fold means"),
        ("kfold", "into 3 folds", "forward-backward"),
        ("incremental", "sets of 1, 2 and 5 of the others", "paired t test"),
        ("holdout", "trained on 3 subjects and scored on the other 3", "were compared by"),
        ("evaluated", "trained on 3 subjects, and on none of these", "left out, and scored"),
        ("evaluated", "temperature scaling", "did not calibrate"),
        ("not begun", "Only 0 of the 12", "Models ran on"),
    ],
)
def test_the_methods_say_what_was_done_and_no_more(studied, study, said, unsaid):
    methods = Report(studied(study)).methods
    assert said in methods and unsaid not in methods
    assert f"NumPy {np.__version__}" in methods and "the seed 0" in methods


def test_a_model_keeps_its_colour_in_every_figure(studied):
    results = studied("full")
    figures, colours = Report(results).figures, set()
    for source in results.manifest.sources:
        (axes,) = figures[f"scores_{source}"].axes
        means = [line for line in axes.lines if line.get_marker() == "D"]
        assert [line.get_xdata()[0] for line in means] == list(
            results.ranking.query("source == @source")["mean"]
        )
        colours |= {
            (label.get_text(), to_hex(line.get_color()))
            for label, line in zip(axes.get_yticklabels(), means, strict=True)
        }
    assert len(colours) == len({colour for _, colour in colours}) == 3


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("study", ["full", "awkward", "crowded", "incremental"])
def test_no_label_falls_outside_its_figure(studied, study):
    for name, figure in Report(studied(study)).figures.items():
        drawn, (width, height) = (
            figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer()),
            figure.get_size_inches(),
        )
        assert min(drawn.x0, drawn.y0, width - drawn.x1, height - drawn.y1) > -0.02, name


@pytest.mark.filterwarnings("ignore:Glyph")
def test_labels_stay_text_in_figures_whatever_the_users_settings(studied):
    results = studied("awkward")
    with matplotlib.rc_context({"text.usetex": True}):
        figures = Report(results).figures
    for figure in figures.values():
        figure.savefig(io.BytesIO(), format="svg")
    (axes,) = next(figure for name, figure in figures.items() if name.startswith("confusion")).axes
    assert (
        tuple(label.get_text().replace("…", ")<") for label in axes.get_yticklabels())
        == results.manifest.classes
    )
    (legend,) = next(figure for name, figure in figures.items() if name.startswith("calibration")).legends
    assert [text.get_text() for text in legend.get_texts()] == list(results.manifest.models)


def test_a_notebook_shows_the_page(studied):
    results = studied("votes only")
    assert unescape(re.search('srcdoc="(.*?)"', Report(results)._repr_html_(), re.S)[1]) == page_of(results)


def test_tables_need_no_matplotlib_and_the_page_no_jax(copied):
    code = (
        "import sys, harlab; from harlab.report.page import write_page;"
        "results = harlab.Results(sys.argv[1]);"
        "assert harlab.report.Report(results).tables and 'matplotlib' not in sys.modules;"
        "write_page(results); assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, copied("votes only").folder], check=True)
