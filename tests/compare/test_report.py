import base64
import os
import re
import shutil
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selenium import webdriver

from hf_augment import EDA, Lambda, compare
from hf_augment.learners import Tfidf
from hf_augment.models import loading
from hf_augment.quality import Fluency, LabelAlignment, Similarity
from hf_augment.workflows.diffs import word_diff
from tests.encoders import tiny
from tests.labelled import Recorder, bag_of_words, relabelled, reviews
from tests.quality.test_alignment import flipped

MARKUP = '</p><script>document.title="ran"</script><img src=x onerror="document.title=1"> {{ 7*7 }} &amp;'
BROWSER_OPTIONS = [
    "--headless",
    "--window-size=1100,900",
    "--disable-background-networking",
    "--disable-component-update",
]
NAME = "<b>$x^$ 好\x07</b>"


@pytest.fixture(scope="module")
def result():
    data = reviews(80).map(lambda row: {"text": f"{row['text']} {MARKUP}", "label": f"<i>{row['label']}</i>"})
    uneven = Lambda(lambda text: flipped(text) if "shop" in text else text.replace("near", "by"))
    methods = {NAME: EDA(), "uneven": uneven}
    return compare(
        data, methods, learner=Tfidf(), per_class=[5, 15], seeds=2, frozen=bag_of_words, store=False
    )


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    measures = [LabelAlignment(Tfidf()), Similarity(bag_of_words), "novelty"]
    assert result.to_html(path, measures) == path.read_text(encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def browser(page):
    program, driver = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("Chromium and chromedriver are not installed.")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium's sandbox does not start as root.
    for argument in [*BROWSER_OPTIONS, *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.get(page.as_uri())
        yield browser


def texts_of(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
    )


def test_in_a_browser_the_page_is_whole_and_needs_no_other_file(browser, result):
    assert texts_of(browser, "#verdicts td:nth-child(6)") == [row.verdict for row in result.findings]
    widths = browser.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 4 and min(widths) > 500
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.execute_script("return document.body.scrollWidth <= innerWidth")
    assert browser.get_log("browser") == []


def test_in_a_browser_users_text_stays_text(browser):
    assert browser.title == "Does augmenting help?" and texts_of(browser, "script, b, i") == []
    assert texts_of(browser, "h3") == [NAME.replace("\x07", r"\x07"), "uneven"]
    assert all(text.endswith(MARKUP) for text in texts_of(browser, ".diff")[-6:])
    assert set(texts_of(browser, "bdi")) <= {"<i>bad</i>", "<i>good</i>"}


def test_the_worst_examples_are_those_that_lost_their_label(page):
    best, worst = page.read_text(encoding="utf-8").split("<h3>uneven</h3>")[1].split("<h4>Worst</h4>")
    assert re.findall("<ins>(.*?)</ins>", best) == ["by"] * 3
    added = re.findall("<ins>(.*?)</ins>", worst)
    assert len(added) == 3 and set(added) <= {"awful", "bad", "lovely", "great"}


def test_names_stay_text_in_the_pictures_the_notebook_and_the_terminal(page, result):
    pictures = re.findall(r'base64,([^"]+)"', page.read_text(encoding="utf-8"))
    assert len(pictures) == 4
    for picture in pictures:
        assert r"<b>$x^$ 好\x07</b>" in "".join(ElementTree.fromstring(base64.b64decode(picture)).itertext())
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert "\x07" not in str(result)


def test_plots_show_the_tables_figures(study):
    matplotlib.use("agg")
    result = study(reviews(60), EDA(), per_class=[2, 5], n=[1, 2])
    intervals = [list(line.get_xdata()) for line in result.plot().lines[:-1:2]]
    assert intervals == [[row.low, row.high] for row in result.findings if row.method != "control"]
    curves = result.plot("curves")
    assert [text.get_text() for text in curves.get_legend().texts] == [
        "EDA, n=1",
        "control, n=2",
        "EDA, n=2",
        "naive, n=2",
    ]
    assert list(curves.lines[0].get_ydata()) == [
        row.score for row in result.findings if (row.method, row.n) == ("EDA", 1)
    ]
    matplotlib.pyplot.close("all")


def test_a_page_for_scores_and_for_a_method_that_made_nothing(study):
    data = relabelled(reviews(60), {"bad": -0.5, "good": 0.7})
    html = study(data, EDA(), learner=Recorder()).to_html(
        measures=[Similarity(bag_of_words), Fluency(tiny.gpt2()), "novelty"]
    )
    assert html.count("<img") == 4 and "lower is better" in html
    assert "No method made any new texts" in study(data, Lambda(str)).to_html()


def test_default_models_that_cannot_be_had_do_not_cost_the_study(study, monkeypatch):
    def offline(name):
        raise loading.ModelUnavailableError(f"Could not download {name}.")

    monkeypatch.setattr(loading, "_download", offline)
    monkeypatch.setattr(loading, "per_process", lambda key, load: load())
    result = study(reviews(60), EDA(), frozen=True)
    assert "The frozen encoder is left out. Could not download" in str(result)
    assert result.to_html().count("is left out") == 4


WORDS = st.lists(st.sampled_from(["the", "cat", " ", "  ", ",", "好", "👩‍👩‍👧", "é"]), max_size=30).map(
    "".join
)


@given(WORDS, WORDS)
def test_a_diff_holds_both_texts(before, after):
    parts = word_diff(before, after)
    assert "".join(text for kind, text in parts if kind != "added") == before
    assert "".join(text for kind, text in parts if kind != "removed") == after


def test_a_long_text_is_shown_around_its_change():
    filler = "The train was late again. " * 20_000
    parts = word_diff(filler + "It is fine. " + filler, filler + "It is good. " + filler)
    assert [text for kind, text in parts if kind != "same"] == ["fine", "good"]
    assert sum(len(text) for _, text in parts) < 500
