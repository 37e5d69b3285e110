import pytest

from tests.cli.files import KETTLE, LAMP, csv_rows, json_rows, saved

CAFE = "The café’s coffee costs 3 € and tastes good; the cake, sadly, is dry."
TWO_LINES = 'A "strong" handle.\r\nThe lid fits well.'
CLEAN = f'text,label\n"{CAFE}",mixed\n"A ""strong"" handle.\r\nThe lid fits well.",good\n{LAMP},bad\n'


def with_delimiter(delimiter):
    return CLEAN.replace(", ", "\0").replace(",", delimiter).replace("\0", ", ")


@pytest.mark.parametrize(
    ("text", "encoding", "options"),
    [
        *[(CLEAN, name, []) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")],
        (CLEAN, "mac-roman", ["--encoding", "mac-roman"]),
        (with_delimiter(";"), "cp1252", []),
        (with_delimiter("\t"), "utf-16", []),
        (with_delimiter(", "), "utf-8", []),
        (with_delimiter("|"), "utf-8", ["--delimiter", "|"]),
        (CLEAN.replace("d\n", "d\r\n"), "utf-8", []),
        (CLEAN.replace("d\n", "d\r").rstrip(), "utf-8", []),
        ("\n" + CLEAN.replace("d\n", "d\n\n,\n  \n"), "utf-8", []),
        (CLEAN.replace("d\n", "d,\n").replace("label", "label,"), "utf-8", []),
        ('"Shop" reviews; May\n\n' + CLEAN, "utf-8", ["--header-line", 3]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_however_it_was_saved_the_rows_are_the_same(succeeds, text, encoding, options):
    succeeds(saved("in.csv", text, encoding), "-o", "out.jsonl", *options)
    rows = json_rows("out.jsonl")
    assert [row["text"] for row in rows[:3]] == [CAFE, TWO_LINES, LAMP]
    assert [row["label"] for row in rows] == ["mixed", "good", "bad"] * 2
    assert list(rows[0]) == ["text", "label", "aug_source", "aug_method"]


def test_a_damaged_byte_does_not_garble_a_whole_file(refusal, tmp_path):
    (tmp_path / "in.csv").write_bytes(CLEAN.encode() + b"Broken \xff lid,bad\n")
    assert "not valid utf-8 at byte" in refusal("in.csv", "-o", "out.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Shop reviews\n\n" + CLEAN, "--header-line 3"),
        ("Shop reviews,\n" + CLEAN.replace("text", "review"), "could be a title"),
        ("Shop reviews\nreview;stars\nGood;5\n", "could be a title"),
        ("Exported,May\n" + CLEAN, "--header-line 2"),
        (f"{KETTLE},1\n{LAMP},0\n", "line 1: this looks like data"),
        (CLEAN + "Good, but heavy,good\n", "line 6: 3 cells where the header has 2"),
        (CLEAN + "No label\n", "line 6: 1 cells where the header has 2"),
        (CLEAN + f'"Never closed,good\n{LAMP},bad\n', "line 6: a quoted cell does not end"),
        (f"text,text\n{KETTLE},{LAMP}\n", "several columns named 'text'"),
        (f"title,body\n{KETTLE},{LAMP}\n", "Choose with --column"),
        (f'text,input_ids\n{KETTLE},"[1, 2]"\n', "would go stale"),
        ("text,label\n", "no rows"),
        ("", "no rows"),
    ],
    ids=lambda value: value[:24],
)
def test_a_doubtful_file_is_refused_with_the_cause(refusal, text, expected):
    assert expected in refusal(saved("in.csv", text), "-o", "out.csv")


def test_other_cells_come_out_as_they_went_in(succeeds):
    cells = [
        "007",
        "NA",
        "null",
        "12345678901234567890123",
        "1.10",
        "1e5",
        "03/04/24",
        "TRUE",
        " x ",
        "",
        "=A1",
    ]
    header = [f"c{number}" for number in range(len(cells))]
    succeeds(
        saved("in.csv", f"text,{','.join(header)}\n{KETTLE},{','.join(cells)}\n"), "-o", "out.csv", "-n", 2
    )
    assert [[row[name] for name in header] for row in csv_rows("out.csv")] == [cells] * 3


def test_texts_that_look_like_something_else_stay_text(succeeds):
    texts = ["NA", "null", "007", "", "Plus +AGE- and ~{ab~}", "long " * 40_000]
    succeeds(saved("in.csv", "text,label\n" + "".join(f"{text},a\n" for text in texts)), "-o", "out.jsonl")
    assert [row["text"] for row in json_rows("out.jsonl")[: len(texts)]] == texts


@pytest.mark.parametrize(
    ("header", "options"),
    [("id, Text ,Label", []), ("id,review,label", []), (",Review ,Stars", ["--column", "review"])],
)
def test_the_text_column_is_found_and_the_header_is_kept(succeeds, header, options):
    succeeds(saved("in.csv", f"{header}\n007,{KETTLE},good\n"), "-o", "out.csv", *options)
    original, copy = csv_rows("out.csv")
    names = header.split(",")
    assert list(copy) == [*names, "aug_source", "aug_method"]
    assert [copy[name] == original[name] for name in names] == [True, False, True]


def test_a_file_of_one_column_is_not_split(succeeds):
    succeeds(saved("in.csv", f'text\n{KETTLE}\nCheap; it works.\n"Good, really."\n{LAMP}\n'), "-o", "out.csv")
    assert [row["text"] for row in csv_rows("out.csv")[1:3]] == ["Cheap; it works.", "Good, really."]


def test_a_spreadsheets_file_opens_in_that_spreadsheet_again(succeeds, tmp_path):
    succeeds(saved("in.csv", with_delimiter(";"), "cp1252"), "-o", "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith("text;label;".encode("utf-8-sig"))
    assert csv_rows("out.csv", delimiter=";")[0]["text"] == CAFE


@pytest.mark.parametrize("options", [[], ["--output-column", "new"]])
def test_no_new_text_begins_like_a_formula_unless_its_source_did(succeeds, options):
    source = saved(
        "in.csv", "text\nLovely =1+1 kettle works\nLovely @shop kettle works\n- cheap lamp works\n"
    )
    arguments = [source, "-m", "word-deletion", "-n", 3, *options, "-o"]
    assert "Left out 2 new rows" in succeeds(*arguments, "out.csv")
    succeeds(*arguments, "out.jsonl")
    column = "new" if options else "text"
    everything = [row[column] for row in json_rows("out.jsonl")]
    assert [row[column] for row in csv_rows("out.csv")] == [
        text for text in everything if text[0] not in "=@"
    ]
    assert sum(text.startswith("-") for text in everything) > 1


def test_a_curly_quote_far_down_a_windows_file_is_read(succeeds):
    text = "text,notes\n" + f"{LAMP},café {'x' * 100_000}\n" * 4 + "It’s 3 €,\n"
    succeeds(saved("in.csv", text, "cp1252"), "-o", "out.csv", "-n", 0)
    assert csv_rows("out.csv")[-1]["text"] == "It’s 3 €"
