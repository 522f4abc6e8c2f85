"""The chunk splitter."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlir_passes import Error
from mlir_passes.testing.split import Chunk, split

MARKER = b"// -----"
PIECES = [MARKER, b"// ---", b"-", b"0", b"\n", b"\r\n", b" ", b"op", b"/", b"\xff"]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def test_a_chunk_starts_right_after_its_marker():
    chunks, near_misses = split(b"a\n// -----\nb\n  // ----- c\n", MARKER)
    assert chunks == [Chunk(b"a\n", 1, 1), Chunk(b"\nb\n  ", 2, 9), Chunk(b" c\n", 4, 11)]
    assert near_misses == []


@pytest.mark.parametrize("line", [b"// ---\n", b"// ----\n", b"// -----0\n", b"// -----"])
def test_a_near_miss_does_not_split(line):
    assert split(b"a\n" + line, MARKER) == ([Chunk(b"a\n" + line)], [(2, 7)])


def test_empty_text_has_no_chunks():
    assert split(b"", MARKER) == ([], [])


def test_a_short_marker_is_refused():
    with pytest.raises(Error, match="at least 3 characters"):
        split(b"a\n--\nb", b"--")


@seeded
@given(texts)
def test_chunks_and_markers_add_up_to_the_text(text):
    text = b"x" + text
    assert MARKER.join(chunk.data for chunk in split(text, MARKER)[0]) == text


@seeded
@given(texts | st.binary(max_size=40), st.just(MARKER) | st.binary(min_size=3, max_size=5))
def test_each_chunk_is_where_it_says(text, marker):
    lines = text.split(b"\n")
    for chunk in split(text, marker)[0]:
        assert b"\n".join(lines[chunk.line - 1 :])[chunk.column - 1 :].startswith(chunk.data)


def test_many_markers_on_one_line():
    chunks, near_misses = split(b"a // ----- b // --- " * 50_000, MARKER)
    assert (len(chunks), len(near_misses)) == (50_001, 50_000)
