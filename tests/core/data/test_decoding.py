import random

import pytest

from lmlab import InputError
from lmlab.data import create_binary, read_blocks, read_lines
from reading import rows_of, save


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("size", [3, 4, 7, 100])
def test_blocks_hold_whole_lines_wherever_the_bytes_are_cut(tmp_path, encoding, size):
    save(tmp_path, "a.txt", "é猫\r\n\r\na longer line\rend".encode(encoding))
    *blocks, last = read_blocks(tmp_path / "a.txt", encoding.removesuffix("-sig"), size)
    assert "".join(blocks) == "é猫\n\na longer line\n"
    assert last == "end"
    assert all(block.endswith("\n") for block in blocks)


def test_one_bad_byte_gets_its_line_and_no_advice_that_garbles_the_rest(tmp_path):
    line = ("çok güzel " * 30 + "\r\n").encode()
    spec = save(tmp_path, "a.txt", line * 5000 + b"a \xff b\n" + line)
    with pytest.raises(InputError, match=r"line 5001 has the byte 0xFF.*errors=replace") as caught:
        rows_of(spec)
    assert "encoding=" not in str(caught.value)
    assert rows_of(f"{spec}:errors=replace")[-2:] == ["a \ufffd b", line.decode().strip()]
    with pytest.raises(InputError, match=r"correct the line$"):  # this caller has no such option
        list(read_lines(tmp_path / "a.txt"))


@pytest.mark.parametrize("option", ["", ":encoding=latin-1", ":errors=replace"])
def test_no_option_turns_a_binary_file_into_text(tmp_path, option):
    spec = save(tmp_path, f"model{option}", random.Random(0).randbytes(20_000))
    with pytest.raises(InputError, match="binary file"):
        rows_of(spec)


def test_a_stray_nul_is_text(tmp_path):
    assert rows_of(save(tmp_path, "a.txt", "a\0b\n")) == ["a\0b"]


def test_zstandard_is_read_like_gzip(tmp_path):
    path = tmp_path / "docs.jsonl.zst"
    with create_binary(path) as file:
        file.write(b'{"text": "a"}\n')
    frame = path.read_bytes()
    assert frame.startswith(b"\x28\xb5\x2f\xfd")
    path.write_bytes(frame * 2)
    assert rows_of(path) == ["a", "a"]
    for damaged in frame[:-3], b"plain text":
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="cannot read"):
            rows_of(path)
