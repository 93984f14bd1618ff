import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostline_lsp.text.encoding import BOMS, NotText, decode

PIECES = [*(bom for bom, _ in BOMS), b"a", b"\r\n", b"\0", "é設".encode(), "設定です".encode("euc_jp")]


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("utf-8-sig", "hi é\n"),
        ("utf-16", "hi\n"),
        ("utf-32", "hi\n"),
        ("latin_1", "Größe äöü\n"),
        ("cp1252", "“quoted” €\n"),
        ("cp1251", "# Привет, мир\n"),
        ("shift_jis", "# テスト\n"),
        ("shift_jis", "# 名前を入力\n"),
        ("euc_kr", "# 안녕하세요\n"),
    ],
)
def test_a_short_file_is_read_as_it_was_written(codec, text):
    assert decode(text.encode(codec), "a")[0] == text


def test_the_editors_text_settles_a_legacy_encoding():
    data, text = "Žluťoučký kůň\n".encode("cp1250"), "Žluťoučký kůň\n"
    assert not decode(data, "a")[1].certain
    assert decode(data, "a", text)[0] == text
    assert decode(data, "a", text)[1].unwritable("ř", text) == ""


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=6).map(b"".join))
def test_any_bytes_are_refused_as_binary_or_come_back_the_same(data):
    try:
        text, encoding = decode(data, "a")
    except NotText:
        assert b"\0" in data
    else:
        assert encoding.encode(text) == data
