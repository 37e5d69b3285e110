import re
import shutil
from pathlib import Path

import pytest

from hf_augment import EDA, FADA, Compose, Filter, OneOf, augment, load_augmenters
from hf_augment.cli.methods import plain_prose
from hf_augment.core import registry
from hf_augment.core.configuration.notation import parsed, written
from hf_augment.edits import Misspell, RandomCharSwap, WordDeletion
from tests.catalogue import POOL, encoder_folder
from tests.cli.choosing.conftest import ROWS

STORED = Path(__file__).parents[2] / "stored" / "configuration-1" / "recipe.yaml"


def configuration(text, name="c.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("options", "build"),
    [
        (
            "-m eda -m misspell --combine compose --alpha 0.2 --strength 0.3 --p 0.5",
            lambda: Compose([EDA(0.2), Misspell(0.3)], p=0.5),
        ),
        (
            "-m eda -m '{eda: {alpha: 0.5}}' --combine one-of --weights 1,3 --seed 2",
            lambda: OneOf([EDA(), EDA(0.5)], [1, 3], seed=2),
        ),
        (
            "-m compose --augmenters eda,word-deletion --strength 0.4 --filter --max-new-errors 0 --tries 2",
            lambda: Filter(Compose([EDA(), WordDeletion(0.4)]), max_new_errors=0, tries=2),
        ),
        (
            r"--alpha 0.5 --protect no --protect bad --protect-pattern '(?i)THE \w{3,6}'",
            lambda: EDA(0.5, protect=["no", "bad", re.compile(r"(?i)THE \w{3,6}")]),
        ),
    ],
)
def test_options_and_the_file_saved_from_them_give_pythons_rows(rows, options, build):
    expected = augment(ROWS, build(), n=2).to_list()
    assert rows(f"{options} -n 2 --save-config c.yaml") == expected
    assert rows("--config c.yaml") == expected
    assert augment(ROWS, load_augmenters("c.yaml"), n=2).to_list() == expected


def test_a_stored_configuration_keeps_its_meaning(rows):
    common = {"column": "text", "seed": 3}
    inner = [EDA(0.2, ["swap", "delete"]), Compose([Misspell(), RandomCharSwap(0.3)])]
    augmenters = [
        OneOf(inner, [3, 1], protect=["no", "007", re.compile(r"gar\w+")], **common),
        Filter(WordDeletion(), max_new_errors=0, **common),
        FADA.from_pretrained("sentiment", temperature=0.5, **common),
    ]
    assert rows(f"--config '{STORED}'") == augment(ROWS, augmenters, n=3, balance=True).to_list()
    assert load_augmenters(STORED)[0].protect == augmenters[0].protect


def test_options_override_the_file(rows):
    configuration(
        "methods: [compose: [eda: {alpha: 0.5, column: body, p: 0.7}, misspell]]\n"
        "settings: {seed: 4, strength: 0.2}\nrun: {n: 3, balance: yes}"
    )
    changed = Compose([EDA(0.2, p=0.7), Misspell(0.2)], seed=4, p=0.9)
    options = "--config c.yaml --alpha 0.2 --column text --p 0.9 -n 1 --no-balance"
    assert rows(options) == augment(ROWS, changed).to_list()
    assert rows("--config c.yaml -m eda") == augment(ROWS, EDA(seed=4), n=3, balance=True).to_list()


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        (
            "fada: {transforms: [eda], measures: [novelty, fluency: distilgpt2]}",
            "FADA(transforms=[EDA()], measures=['novelty', Fluency(model='distilgpt2')])",
        ),
        (
            "fada: {transforms: eda, features: {amr-features: {column: amr}}}",
            "FADA(transforms=[EDA()], features=AMRFeatures(column='amr'))",
        ),
        (
            "filter: {augmenter: eda, min_alignment: 0.5, measures: {label-alignment: tfidf}}",
            "Filter(augmenter=EDA(), min_alignment=0.5, measures=[LabelAlignment(model=Tfidf())])",
        ),
        (
            "back-translation: {translator: {en-de: me/there, de-en: me/back}}",
            "BackTranslation(translator={('de', 'en'): 'me/back', ('en', 'de'): 'me/there'})",
        ),
        (
            "back-translation: {translator: {en-de: [me/there, '>>de<<']}}",
            "BackTranslation(translator={('en', 'de'): ('me/there', '>>de<<')})",
        ),
        (
            "filter: {augmenter: eda, max-new-errors: 0, measures: [grammar-errors]}",
            "Filter(augmenter=EDA(), max_new_errors=0, measures=['grammar_errors'])",
        ),
        ("nes: {edits: misspell, learning_rate: 1e-4}", "NES(edits=[Misspell()], learning_rate=0.0001)"),
        ("random-swap: {language: no}", "RandomSwap(language='no')"),
    ],
)
def test_settings_that_hold_parts(tmp_path, methods, expected):
    [built] = load_augmenters(configuration(f"methods:\n- {methods}", tmp_path / "c.yaml"))
    assert repr(built) == expected


def test_paths_start_at_the_files_folder(rows):
    shutil.copytree(encoder_folder(), "work/encoder")
    Path("work/pool.txt").write_text("\n".join(POOL))
    options = "-m pool-retriever --pool work/pool.txt --teacher work/encoder"
    expected = rows(f"{options} --save-config work/c.yaml")
    assert len(expected) > len(ROWS)
    assert parsed(Path("work/c.yaml").read_text())["methods"] == [
        {"pool-retriever": {"pool": ["./pool.txt"], "teacher": "./encoder"}}
    ]
    Path("work").rename("moved")
    assert rows("--config moved/c.yaml") == expected
    with pytest.raises(ValueError, match="Pass its texts as pool="):
        load_augmenters("moved/c.yaml")
    assert augment(ROWS, load_augmenters("moved/c.yaml", pool=POOL)).to_list() == expected


def test_a_key_is_never_written_and_is_asked_for(cli, refused, monkeypatch):
    monkeypatch.setattr("hf_augment.cli.preview._copies", lambda *_: [("text", [("LMGenerator", None)])])
    secrets = "--endpoint http://localhost:1/v1 --api-key sk-secret"
    outcome = cli(f"preview reviews.csv -m lm-generator --model m {secrets} --save-config c.yaml")
    assert "does not hold --endpoint or --api-key" in outcome.error
    assert not re.search("secret|localhost", Path("c.yaml").read_text())
    assert "needs --endpoint, --api-key" in refused("preview reviews.csv --config c.yaml")[1]
    assert cli(f"preview reviews.csv --config c.yaml {secrets}").code == 0


@pytest.mark.parametrize("host", ["localhost", "other.invalid"])
def test_a_checkers_address_is_written_only_if_it_is_this_machines(cli, monkeypatch, host):
    monkeypatch.setattr("hf_augment.cli.preview._copies", lambda *_: [("text", [("Filter", None)])])
    measures = f"--measures '[grammaticality: {{checker: {{language-tool: \"http://{host}:1\"}}}}]'"
    outcome = cli(f"preview reviews.csv --filter --max-new-errors 0 {measures} --save-config c.yaml")
    is_local = host == "localhost"
    assert (
        (host in Path("c.yaml").read_text()) == ("does not hold --measures" not in outcome.error) == is_local
    )
    assert (cli("preview reviews.csv --config c.yaml").code == 0) == is_local
    assert cli(f"preview reviews.csv --config c.yaml {measures}").code == 0


def test_texts_and_numbers_survive_the_notation():
    values = ["no", "007", "1e-4", 1e-4, 1e22, "2024-01-01", "1:30", "", None, True, "null", "é😀", "???", -3]
    assert parsed(written(values)) == values
    assert parsed("[no, on, 007, 1e-4, 1:30, 2024-01-01]") == ["no", "on", "007", 1e-4, "1:30", "2024-01-01"]
    assert parsed('{\n\t"a": "\\ud83d\\ude00"}') == {"a": "😀"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "no configuration"),
        ("methods: [eda", "line 1, column 14"),
        ("method: eda", "Did you mean 'methods'?"),
        ("methods: [eda]\nn: 4", "as in `run: {n: 4}`"),
        ("methods: [edda]", "Did you mean 'eda'?"),
        ("methods: [compose: [eda: {alhpa: 1}]]", "Did you mean 'alpha'?"),
        ("methods: [eda]\nsettings: {colum: a}", "Did you mean 'column'?"),
        ("methods: [eda]\nrun: {balanse: true}", "Did you mean 'balance'?"),
        ("methods: [eda]\nrun: {force: true}", "no place for 'force'"),
        ("methods: [eda]\nrun: {n: many}", "n: 'many' is not a valid float"),
        ("methods: [eda: {alpha: lots}]", "eda: alpha= must be a number"),
        ("methods:\n- eda:\n  alpha: 0.2", "indented below"),
        ("methods: [eda]\nmethods: [misspell]", "given twice"),
        ('{"methods": ["eda"],\t"methods": ["misspell"]}', "given twice"),
        ("methods: &a [compose: *a]", "alias"),
        ("format_version: 2", "Upgrade"),
        ("methods: !!python/object/apply:os.mkdir [ran]", "cannot be read as YAML"),
        ("methods: [lambda: os.mkdir]", "only Python can give"),
        ("methods: [lm-generator: {api_key: sk-secret}]", "must not hold 'api_key'"),
        ("methods: [fada: {features: {amr-features: ./parser}}]", "must not hold 'model'"),
        (
            "methods: [fada: {measures: [grammaticality: {checker: {language-tool: '//x.invalid'}}]}]",
            "must not hold 'url'",
        ),
    ],
)
def test_a_mistake_in_the_file_gets_one_line(refused, text, expected):
    code, line = refused(f"run reviews.csv -o out.csv --config {configuration(text)}")
    assert code == 2 and line.startswith("hf-augment: c.yaml: ") and expected in line
    assert "sk-secret" not in line and not Path("ran").exists()


@pytest.mark.parametrize(
    ("options", "code", "expected"),
    [
        ("--min-similarity 0.5", 2, "It needs --filter"),
        ("-m eda -m misspell --weights 1,2", 2, "It needs --combine one-of"),
        ("--combine both --weights 1", 2, "'both' is not one of"),
        ("--config absent.yaml --pivots ru", 2, "'absent.yaml' does not exist"),
        ("-m lambda", 2, "only Python can give"),
        ("-m compose", 2, "needs --augmenters"),
        ("-m text-auto-augment --learner tfid", 2, "Did you mean 'tfidf'?"),
        ("--protect-pattern (", 2, "no regular expression"),
        ("--save-config reviews.csv --force", 2, "must end in .yaml"),
        ("--save-config c.yaml", 1, "pass --force"),
        ("-m contextual-words --model ./absent", 1, "./absent is neither a local folder"),
        ("-m pool-retriever --pool absent.txt", 2, "'absent.txt' does not exist"),
    ],
)
def test_a_mistake_in_the_options_gets_one_line(refused, options, code, expected):
    configuration("mine")
    outcome = refused(f"run reviews.csv -o out.csv {options}")
    assert outcome[0] == code and expected in outcome[1]
    assert Path("c.yaml").read_text() == "mine" and not Path("out.csv").exists()


def test_the_list_says_what_the_docstrings_say(command):
    for name, summary in registry.summaries().items():
        assert plain_prose(summary) == plain_prose(registry.find(name).__doc__.split("\n\n")[0])
    assert re.search(r"lambda +Only in Python", command("list").printed)


@pytest.mark.parametrize(
    "text",
    ["methods:\n- lm-generator:\n  api_key: hunter2\n", "methods: [eda]\nsettings:\n- api_key: hunter2\n"],
)
def test_a_misplaced_key_is_not_repeated(refused, text):
    Path("c.yaml").write_text(text)
    code, line = refused("preview reviews.csv --config c.yaml")
    assert code == 2 and "api_key: ..." in line and "hunter2" not in line
