import csv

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
        ('"Shop" reviews; May\n\n' + CLEAN, "utf-8", []),
        ("Shop reviews,\n,\n" + CLEAN, "utf-8", []),
        ("Exported,May\n" + CLEAN, "utf-8", []),
        ("sep=;\n" + with_delimiter(";"), "utf-8", []),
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
        ("Shop reviews,\n" + CLEAN.replace("text", "review"), "could be a title"),
        ("Shop reviews\nreview;stars\nGood;5\n", "could be a title"),
        (f"review,kind\n{KETTLE},text\n{LAMP},mail\n", "--header-line 2"),
        (f"{KETTLE},1\n{LAMP},0\n", "line 1: this looks like data"),
        *[
            (f"{KETTLE};{label}\n{LAMP};0\n", "line 1: this looks like data")
            for label in ("-1", "-0.37", "0,37", "37%")
        ],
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


@pytest.mark.parametrize("title", ["", "Shop reviews, May\n\n", "Shop reviews;\n;\n"])
def test_a_header_that_does_not_name_the_text_is_found_too(succeeds, title):
    options = ["--column", "review"] if "," in title else []
    succeeds(saved("in.csv", f"{title}review;stars\n{KETTLE};5\n{LAMP};1\n"), "-o", "out.jsonl", *options)
    assert [(row["review"], row["stars"]) for row in json_rows("out.jsonl")[:2]] == [
        (KETTLE, "5"),
        (LAMP, "1"),
    ]


@pytest.mark.parametrize("cell", ["Image, text, sound", '"Not\n\ntext\nat all"'])
def test_the_word_text_in_a_text_is_no_header(succeeds, cell):
    succeeds(saved("in.csv", f"review;stars\n{cell};3\n{KETTLE};5\n"), "-o", "out.jsonl", "-n", 0)
    assert [row["review"] for row in json_rows("out.jsonl")] == [cell.strip('"'), KETTLE]


STRAY = ['"Never closed', 'A 5" screen', 'It ends in a quote"', '"Great" he said', '"Quoted in full"', KETTLE]


@pytest.mark.parametrize("texts", [STRAY, STRAY[::2], STRAY[::-1]])
@pytest.mark.parametrize("line", ["{}\t{}\n", "{1}\t{0}\r\n"])
def test_a_stray_quotation_mark_in_tsv_is_a_character(succeeds, texts, line):
    source = saved("in.tsv", line.format("text", "id") + "".join(map(line.format, texts, "123456")))
    succeeds(source, "-o", "out.tsv", "-n", 0)
    rows = csv_rows("out.tsv", delimiter="\t")
    assert [(row["text"], row["id"]) for row in rows] == list(zip(texts, "123456", strict=False))


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("names", [["text", "id"], ["id", "text"], ["text"]])
def test_quoted_tsv_is_unquoted(succeeds, quoting, names):
    texts = [*STRAY, TWO_LINES, "A\ttab", CAFE]
    with open("in.tsv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, names, delimiter="\t", quoting=quoting, extrasaction="ignore")
        writer.writeheader()
        writer.writerows({"text": text, "id": 7} for text in texts)
    succeeds("in.tsv", "-o", "out.csv", "-n", 0)
    assert [row["text"] for row in csv_rows("out.csv")] == texts


def test_tsv_is_guarded_against_formulas_too(succeeds):
    source = saved("in.tsv", "text\nLovely =1+1 kettle works\n")
    assert "Left out 1 new rows" in succeeds(source, "-m", "word-deletion", "-n", 3, "-o", "out.tsv")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *[("cp1252", text) for text in ("A naïve idea", "crème brûlée", "El niño", "£5 only", "rød grød")],
        ("cp1250", "Konvice je velmi dobrá, rychle vaří vodu a vypadá hezky."),
        ("cp1251", "Чайник очень хороший"),
        ("cp1257", "Tējkanna ir ļoti laba un ātri uzvāra ūdeni"),
    ],
)
@pytest.mark.parametrize("plain", [0, 20])
def test_one_row_decides_the_code_page(succeeds, encoding, text, plain):
    source = saved("in.csv", "text;label\r\n" + f"{KETTLE};good\r\n" * plain + f"{text};bad\r\n", encoding)
    succeeds(source, "-o", "out.jsonl", "-n", 0)
    assert json_rows("out.jsonl")[-1]["text"] == text


@pytest.mark.parametrize(
    ("names", "cells", "delimiter"),
    [
        (["text", "Price, EUR"], [KETTLE, "3,5"], ";"),
        (["review", "Price, EUR"], [KETTLE, "3,5"], ";"),
        (["text", "Name,first"], [KETTLE, "Smith,Jo"], "\t"),
        (["text", "a;b"], [KETTLE, "1;2"], ","),
        (["text", "label"], [KETTLE, "good"], "|"),
    ],
)
def test_a_name_may_hold_another_delimiter(succeeds, names, cells, delimiter):
    source = saved("in.csv", f"{delimiter.join(names)}\n{delimiter.join(cells)}\n")
    succeeds(source, "-o", "out.jsonl", "-n", 0)
    assert list(json_rows("out.jsonl")[0].items())[:2] == list(zip(names, cells, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        f",body,label\n0,{KETTLE},text\n1,{LAMP},image\n",
        f",body,kind\n0,{KETTLE},text\n1,{LAMP},image\n",
        f"body,label\n{KETTLE},image\n\n{LAMP},text\n",
        f"body,label\n{KETTLE},image, \n{LAMP},image\n",
    ],
)
def test_a_value_is_not_taken_for_the_header(succeeds, text):
    succeeds(
        saved("in.csv", text), "-o", "out.jsonl", "-n", 0, *["--label-column", "kind"] * ("kind" in text)
    )
    assert [row["body"] for row in json_rows("out.jsonl")] == [KETTLE, LAMP]


@pytest.mark.parametrize(
    "text",
    [
        f"body,kind\r\r\n{LAMP},text\r\r\n{KETTLE},image\r\r\n",
        f"body,kind\n{KETTLE},image\n\n{LAMP},text\n{KETTLE},image\n",
    ],
)
def test_an_empty_line_within_the_table_drops_no_rows(refusal, text):
    assert "--header-line 1 or --header-line" in refusal(saved("in.csv", text), "-o", "out.csv")


def test_too_many_columns_are_refused(refusal):
    source = saved("in.csv", "text" + "".join(f",c{at}" for at in range(16_384)) + f"\n{KETTLE}\n")
    assert "more than 16,384 columns" in refusal(source, "-o", "out.csv")


def test_a_header_line_past_the_rows_is_named_as_the_cause(refusal):
    assert "below line 9; check --header-line" in refusal(
        saved("in.csv", CLEAN), "-o", "-", "--header-line", 9
    )


@pytest.mark.parametrize("spelling", ["utf-8", "utf8"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_naming_utf8_neither_adds_a_byte_order_mark_nor_drops_one(succeeds, encoding, spelling):
    printed = succeeds(saved("in.csv", CLEAN, encoding), "-o", "-", "--encoding", spelling)
    assert printed.encode().startswith("text,".encode(encoding))
