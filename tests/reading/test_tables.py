import gzip
import io
import os
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from stepcert import InputError
from stepcert.reading import chunks, delimited, npy
from stepcert.reading.columns import Form, find_column
from stepcert.reading.tables import open_table

# Short tables are read cell by cell, and long ones by Arrow.
lengths = pytest.mark.parametrize("n", [6, 4000])


def read_table(source, columns=None, **form):
    with open_table(source, columns, form=Form(**form)) as table:
        return SimpleNamespace(values=np.concatenate(list(table.blocks)), **vars(table))


def values(n):
    return np.random.default_rng(n).standard_normal((n, 2)).round(6)


def body(n, form="{},{}\n"):
    return "".join(form.format(*row) for row in values(n).tolist())


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return saved_and_read


FORMS = {
    "plain": lambda n: "a,b\n" + body(n),
    "no last line end": lambda n: "a,b\n" + body(n).rstrip(),
    "Windows": lambda n: "\ufeffa,b\r\n" + body(n, "{},{}\r\n"),
    "old Mac": lambda n: "a,b\r" + body(n, "{},{}\r"),
    "tabs": lambda n: "a\tb\n" + body(n, "{}\t{}\n"),
    "bars": lambda n: "a|b\n" + body(n, "{}|{}\n"),
    "decimal commas": lambda n: "sep=;\na;b\n" + body(n, "{};{}\n").replace(".", ","),
    "quoted decimal commas": lambda n: "a,b\n" + body(n, '"{}","{}"\n').replace(".", ","),
    "spaces": lambda n: "a b\n" + body(n, "{} {}\n"),
    "aligned": lambda n: "    a     b\n" + body(n, "{:12.6f} {:12.6f} \n"),
    "padded and quoted": lambda n: '"a", "b"\n' + body(n, '"{}", "{}"\n'),
    "trailing separators": lambda n: "a,b\n" + body(n, "{},{},\n") + ",,\n,,\n",
    "blank lines": lambda n: "\na,b\n\n" + body(n, "{},{}\n\n") + "  \n",
    "title": lambda n: "Run 7,\n,\na,b\n" + body(n),
    "title of two cells": lambda n: "Run 7, eta=0.1\na,b\n" + body(n),
    "settings above": lambda n: "seed 42\n# eta: 0.1\na,b\n" + body(n) + "# done\n",
    "savetxt header": lambda n: "# a b\n" + body(n, "{:.18e} {:.18e}\n"),
    "fenced": lambda n: "```csv\na,b\n" + body(n) + "```\n",
    "minus signs": lambda n: "a,b\n" + body(n).replace("-", "−"),
    "text and dates": lambda n: "run,a,b,day,remarks\n" + body(n, '"x, y\nz",{},{},01.02.2024,\n'),
    "commented row": lambda n: "run,a,b\n" + body(n, "x,{},{}\n") + "# x,1,2\n",
    "R's write.table": lambda n: (
        '"a" "b"\n' + "".join(f'"{k}" {a} {b}\n' for k, (a, b) in enumerate(values(n), 1))
    ),
    "indented comment": lambda n: "run,a,b\n" + body(n, "x,{},{}\n") + "  # 500,1,2\n",
    "comment among quotes": lambda n: "run,a,b\n" + body(n, '"x",{},{}\n') + "\t# 500,1,2\n",
    "header again": lambda n: "a,b\n" + body(n).replace("\n", "\n\ufeffa,b\n", 2) + "a,b\n",
    "long comments above": lambda n: "# setting\n" * 400 + "a,b\n" + body(n),
    "column of NA": lambda n: "a,val,b\n" + body(n, "{},NA,{}\n"),
    "pandas index": lambda n: pd.DataFrame(values(n), columns=["a", "b"]).to_csv(),
}


@lengths
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("compile_after", [0, 1 << 40], ids=["compiled", "Arrow"])
def test_files_as_people_save_them(read, form, n, compile_after, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 40_000)
    monkeypatch.setattr(delimited, "COMPILE_AFTER_BYTES", compile_after)
    monkeypatch.setattr(delimited._Parser, "has_read_a_large_table", False)
    table = read(FORMS[form](n))
    assert table.names == ["a", "b"]
    np.testing.assert_array_equal(table.values, values(n))


@pytest.mark.parametrize(
    ("text", "names", "first_row"),
    [
        ("1,2\n3,4\n", ["x1", "x2"], [1, 2]),
        ("0,1\n3,4\n", ["x1", "x2"], [0, 1]),
        ("0,1\n0.5,0.25\n0.1,0.2\n", ["0", "1"], [0.5, 0.25]),
        ("0,1\n1,0.9\n2,0.8\n", ["x1", "x2"], [0, 1]),
        (",0\n0,0.5\n1,0.7\n", ["0"], [0.5]),
        ("step,0,1\n1,0.5,0.25\n2,0.1,0.2\n", ["step", "0", "1"], [1, 0.5, 0.25]),
        ("My title\ntheta\n0.5\n0.7\n", ["theta"], [0.5]),
        ("My title\n\n1,2\n3,4\n", ["x1", "x2"], [1, 2]),
        ("# eta: 0.1\n1 2\n3 4\n", ["x1", "x2"], [1, 2]),
        ("a,b\n1,2\n", ["a", "b"], [1, 2]),
        ("θ₁,θ₂\n1,2\n", ["θ₁", "θ₂"], [1, 2]),
        ("w1,w2,1st\n1,2,3\n4,5,6\n", ["w1", "w2", "1st"], [1, 2, 3]),
        ("b(0),b(1)\n1,2\n4,5\n", ["b(0)", "b(1)"], [1, 2]),
        ("theta[0],theta[1]\n1,2\n4,5\n", ["theta[0]", "theta[1]"], [1, 2]),
        ('a,b\n"-1,234,567.5",0.5\n"1,000.25",0.7\n', ["a", "b"], [-1234567.5, 0.5]),
        ("a;b\n1.234,5;1\xa0234,5\n0,5;0,7\n", ["a", "b"], [1234.5, 1234.5]),
        ("Run 7,by me,\na,b,c\n1,2,3\n4,5,6\n", ["a", "b", "c"], [1, 2, 3]),
        ("a,,c\n1,2,3\n4,5,6\n", ["a", "x2", "c"], [1, 2, 3]),
    ],
)
def test_where_the_header_ends(read, text, names, first_row):
    table = read(text)
    assert (table.names, table.values[0].tolist()) == (names, first_row)


def test_a_row_may_be_longer_than_a_cell_may(read):
    wide = np.random.default_rng(0).standard_normal((3, 10_000))
    np.testing.assert_array_equal(
        read("".join(",".join(map(repr, row)) + "\n" for row in wide.tolist())).values, wide
    )


def test_rows_longer_than_a_chunk_below_comments(read, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)
    wide = np.random.default_rng(0).standard_normal((40, 100))
    text = "# model\n" * 20 + pd.DataFrame(wide).add_prefix("w").to_csv(index=False)
    np.testing.assert_array_equal(read(text).values, wide)


def test_whatever_is_left_out_is_said(read):
    table = read("run,a,b\nx,1,2\n,,\ny,3,4\n")
    assert table.text_columns == ["run"]
    assert table.notes == [
        "Left out as text or empty: run.",
        "Passed over empty rows among the data, the first on line 3.",
    ]
    assert "line 3" in read("a\n1\n\n2\n").notes[0]


@lengths
@pytest.mark.parametrize("cell", ["", "nan", "-inf", "1e999", "NA", "#DIV/0!", "1.2.3", "4 kg", '"1,23.5"'])
@pytest.mark.parametrize("column", ["a", "b"])
def test_a_bad_cell_is_placed(read, n, cell, column):
    row = f"{cell},1\n" if column == "a" else f"1,{cell}\n"
    with pytest.raises(InputError, match=rf"table\.csv: line {n + 3} \(row {n + 1}\), column '{column}'"):
        read("# note\na,b\n" + body(n) + row + "1,2\n")


def test_lines_are_counted_across_blocks(read, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 40_000)
    with pytest.raises(InputError, match=r"line 18002 \(row 9001\)"):
        read("a,b\n" + body(9000, "{},{}\n\n") + "1,\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of numbers"),
        ("a,b\n", "no rows of numbers"),
        ("NA,1.5\n1,2\n3,4\n", r"line 1 \(row 1\), column 'x1'"),
        ("1.5\n1,2\n3,4\n5,6\n", "line 1 .* has 1 cells"),
        ("a,b\nNA,NA\n1,2\n3,4\n", "line 2"),
        ("a,b\nnan,1\nnan,2\n", "not a finite number"),
        ('a\n1\n""\n2\n', "line 3 .* empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n1,1\n", "line 3 .* has 3 cells"),
        ("theta\n0,5\n0,7\n", "Decimal commas need semicolons"),
        ("a;b\n1,234;2\n5,678;3\n", "decimals or thousands"),
        ("a;b\n0,5;2\n1.234;3\n0,25;1\n", "'1.234' is not a number"),
        ("a,b\ntensor(0.5),1\ntensor(0.7),2\n", "'tensor.0.5.' is not a number"),
        ("a,b\nnp.float64(0.5),1\nnp.float64(0.7),2\n", "'np.float64.0.5.' is not a number"),
        ("a,b\n(m),(s)\n1,2\n3,4\n5,6\n", "line 2 .* holds units"),
        ("a,val loss\n-,[s]\n1,2\n3,4\n5,6\n", "line 2 .* holds units"),
        ("run,a\nx,1\ny,2\nTotal,3\n", "line 4 is a summary"),
        ("a,run\n" + "1,x\n" * 9000 + '2,"x\n' + "3,x\n" * 5, "line 9002 .* quotation mark"),
        ("a,run\n" + "1,x\n" * 9000 + '2,"x\n' + "3,x\n" * 50_000, "quotation mark"),
        ("a,run\n" + "1,x\n" * 5 + '2,"x\n3,x\n', "line 7 .* never closed"),
        ("a,run\n" + "1,x\n" * 9000 + '2,"x\n3,x\n', "line 9002 .* never closed"),
        ("a,run\n" + "1,x\n" * 9000 + '2,"x\n3,"x\n4,x\n', "line 9002 .* takes in the rows"),
        (bytes(range(256)) * 3, "not text in UTF-8"),
        (b"1,2\n" * 300_000 + b"\0", "not text in UTF-8"),
        (b"PK\x03\x04 cut short", "no whole workbook"),
        (b"PAR1 cut short", "not a whole Parquet file"),
        ("1," * 100_001 + "1\n", "over the limit of 100,000"),
        ("1" * (1 << 23), "over the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@lengths
def test_only_chosen_columns_must_be_whole(read, n):
    table = read("a,Val_Loss,b\n" + body(n, "{},nan,{}\n"), columns=["B", "a"])
    np.testing.assert_array_equal(table.values, values(n)[:, ::-1])


def test_find_column():
    assert find_column(["Val Loss", "y", "Y"], "val_loss") == 0
    assert find_column(["Val Loss", "y", "Y"], "Y") == 2
    with pytest.raises(InputError, match="2 columns are named"):
        find_column(["y", "y"], "y")


def as_npy(array):
    saved = io.BytesIO()
    np.save(saved, array)
    return saved.getvalue()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f8", ">f4", "i2"])
def test_npy(read, order, dtype, monkeypatch):
    monkeypatch.setattr(npy, "BLOCK_VALUES", 100)
    array = np.array(100 * values(500), dtype, order=order)
    np.testing.assert_array_equal(read(as_npy(array), "any.name").values, array)
    np.testing.assert_array_equal(read(as_npy(array), columns=["x2"]).values, array[:, 1:])
    np.testing.assert_array_equal(read(gzip.compress(as_npy(array)), "run.npy.gz").values, array)


def test_npy_by_column_from_a_pipe(monkeypatch):
    out, into = os.pipe()
    os.write(into, as_npy(np.asfortranarray(values(6))))
    os.close(into)
    with os.fdopen(out) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        np.testing.assert_array_equal(read_table("-").values, values(6))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_npy(np.array([1, 2, np.inf])), "row 3, column 1"),
        (as_npy(np.array([1, None])), "not real numbers"),
        (as_npy(np.ones((2, 2, 2))), "reshape"),
        (as_npy(np.ones(9))[:-1], "ends before"),
        (as_npy(np.ones(9))[:20], "damaged"),
        (as_npy(np.ones(9)).replace(b"(9,)", b"((9,"), "damaged"),
        (as_npy(np.ones(9)).replace(b"'<f8'", b"()   "), "damaged"),
        (as_npy(np.ones((9, 2))) * 2, "more after the first array"),
        (as_npy(np.ones((9, 2), order="F")) * 2, "more after the first array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npy(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_gzip(read):
    packed = gzip.compress(body(4000).encode())
    np.testing.assert_array_equal(read(packed, "run.csv.GZ").values, values(4000))
    with pytest.raises(InputError, match="not a whole gzip file"):
        read(packed[:-9], "run.csv.gz")


def test_a_stream_holds_only_a_block(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 50_000)
    monkeypatch.setattr(delimited, "_THREADS", 1)
    path = tmp_path / "long.csv"
    path.write_text(body(4000) * 200)
    for _ in range(2):
        read_table(path)  # imports both parsers
    tracemalloc.start()
    with open_table(path) as table:
        rows = sum(map(len, table.blocks))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 800_000
    assert peak < path.stat().st_size / 8


@pytest.mark.parametrize("n", [400, 20_000])
def test_a_column_that_starts_empty_is_no_empty_column(read, n):
    start = "a,b\n" + "".join(f",{k}.5\n" for k in range(n))
    assert read(start).names == ["b"]
    with pytest.raises(InputError, match=f"row 1, column 'a': the cell is empty, but line {n + 2}"):
        read(start + "1.5,2.5\n")


def test_an_empty_first_row_is_noted(read):
    assert "the first on line 2" in read("a,b\n,\n" + body(20)).notes[0]


def test_a_second_level_of_column_names_is_refused(read):
    with pytest.raises(InputError, match="line 2 looks like a second header"):
        read("w,w\n0,1\n" + "0.5,1.5\n" * 20)


def test_commas_that_may_mark_decimals(read):
    assert "write points" in read("6,83\n3,94\n4,33\n").notes[0]


@lengths
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings(read, encoding, n, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 40_001)
    table = read(("Größe,coût €,note\r\n" + body(n, "{},{},ééééé\r\n")).encode(encoding))
    assert table.names == ["Größe", "coût €"]
    np.testing.assert_array_equal(table.values, values(n))


@pytest.mark.parametrize("header", ["32,64", "0.05,0.1"])
@pytest.mark.parametrize("rows", [values(200), 0.5 + values(200) / 50], ids=["about it", "apart from it"])
def test_a_header_of_numbers_is_asked_about(read, header, rows):
    text = header + "\n" + "".join(f"{a:.6f},{b:.6f}\n" for a, b in rows)
    with pytest.raises(InputError, match=r"line 1 .* may be a header.*--header or --no-header"):
        read(text)
    as_names, as_data = read(text, header=True), read(text, header=False)
    assert (as_names.names, len(as_names.values)) == (header.split(","), 200)
    assert (as_data.names, len(as_data.values)) == (["x1", "x2"], 201)


@pytest.mark.parametrize(("start", "is_noted"), [((0, 0), False), ((5, -3), True)])
def test_a_round_start_is_data(read, start, is_noted):
    path = np.multiply(start, 0.9 ** np.arange(1, 201)[:, None]) + values(200) / 20
    table = read("{},{}\n".format(*start) + "".join(f"{a:.5f},{b:.5f}\n" for a, b in path))
    assert table.values[0].tolist() == list(start)
    assert bool(table.notes) == is_noted


@lengths
def test_the_numbers_that_pandas_gives_as_names_may_come_again(read, n):
    np.testing.assert_array_equal(read(("0,1\n" + body(n)) * 2).values, np.tile(values(n), (2, 1)))


@pytest.mark.parametrize("before", [1, 400, 20_000])
@pytest.mark.parametrize("separator", ";,\t")
def test_a_point_that_may_mark_thousands_is_asked_about(read, before, separator):
    text = ("area;rent\n" + "76;904\n" * before + "115;1.281\n43;506\n").replace(";", separator)
    with pytest.raises(InputError, match=r"'1\.281' the point may mark decimals or thousands"):
        read(text)
    assert read(text, decimal=".").values[-2, 1] == 1.281
    if separator != ",":
        assert read(text, decimal=",").values[-2, 1] == 1281


@pytest.mark.parametrize(
    ("text", "last_row"),
    [
        ("a;b\n0,5;904\n0,7;1.281\n", [0.7, 1281]),
        ("a;b\n0,5;904\n0,7;1\xa0281\n", [0.7, 1281]),
        ("a;b\n0.5;904\n0.7;1.281\n", [0.7, 1.281]),
        ('a,b\n0.5,904\n0.7,"1,281"\n', [0.7, 1281]),
        ("a,b\n1.500,2.250\n1.700,1.281\n", [1.7, 1.281]),
        ("a;b\n" + "1;2\n" * 400 + "0,5;3\n", [0.5, 3]),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_other_cells_may_settle_a_mark(read, text, last_row):
    assert read(text).values[-1].tolist() == last_row


def test_one_column_of_decimal_commas(read):
    assert read("6,83\n3,94\n", decimal=",").values.tolist() == [[6.83], [3.94]]


def test_parquet(tmp_path):
    frame = pd.DataFrame(values(50), columns=["a", "b"], index=np.arange(50) ** 2).assign(run="x")
    frame.to_parquet(tmp_path / "run.parquet")
    table = read_table(tmp_path / "run.parquet")
    assert (table.names, table.text_columns) == (["a", "b"], ["run"])
    np.testing.assert_array_equal(table.values, values(50))
    frame.shift().to_parquet(tmp_path / "run.parquet")
    with pytest.raises(InputError, match=r"run\.parquet: row 1, column 1"):
        read_table(tmp_path / "run.parquet")


def test_a_workbook(tmp_path, monkeypatch):
    path, frame = tmp_path / "run.xlsx", pd.DataFrame(values(50), columns=["a", "b"])
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"year": [2026]}).to_excel(book, sheet_name="cover")
        frame.assign(day=pd.Timestamp(0)).to_excel(book, sheet_name="first", startrow=2, startcol=1)
        pd.DataFrame({"rent": [904, 1.281]}).to_excel(book, sheet_name="second", index=False)
        frame.replace(frame.a[7], "#DIV/0!").to_excel(book, sheet_name="broken", index=False)
    table = read_table(path)
    np.testing.assert_array_equal(table.values, values(50))
    assert "Read the sheet 'first', and not cover, second, broken." in table.notes
    assert read_table(path, sheet="second").values.tolist() == [[904], [1.281]]
    with pytest.raises(InputError, match=r"line 9 \(row 8\), column 'a': '#DIV/0!'"):
        read_table(path, sheet="broken")
    with pytest.raises(InputError, match="choose from cover, first"):
        read_table(path, sheet="third")
    monkeypatch.setattr("stepcert.reading.packed.MOST_CELLS", 99)
    with pytest.raises(InputError, match="over 99 cells"):
        read_table(path)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"sheet": "a"}, "no sheets"),
        ({"decimal": ";"}, "give . or ,"),
        ({"header": "infer"}, "True or False"),
    ],
)
def test_a_wrong_form(read, form, message):
    with pytest.raises(InputError, match=message):
        read("a\n1\n", **form)
