import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from striver.core.errors import StriverError
from striver.ltr import plain_rows, svmlight

NUMBERS = st.one_of(
    st.floats(-1e12, 1e12).map(repr),
    st.floats(-1e6, 1e6).map("{:.6f}".format),
    st.floats(-1e12, 1e12).map("{:+.9E}".format),
    st.sampled_from(["1", "-0", ".5", "5.", "9007199254740993e-9", "1e-23", "0" * 30 + "1"]),
)
SLIPS = [*" \t\n\r#:.-+e1é\f", "qid:", "QID:", "qid:07", "nan", "1e999", "1_0", "9" * 20, " 1:1"]


@st.composite
def plain_files(draw):
    lines, has_qids = [], draw(st.booleans())
    for _ in range(draw(st.integers(1, 5))):
        indices = sorted(draw(st.sets(st.integers(0, 300), min_size=1, max_size=4)))
        qid = [f"qid:{draw(st.integers(0, 3))}"] * has_qids
        cells = [f"{index}:{draw(NUMBERS)}" for index in indices]
        lines.append(" ".join([draw(st.sampled_from(["0", "+1", "-2.5"])), *qid, *cells]))
        lines.append(draw(st.sampled_from(["\n", "\r\n", " # 9:9\n", "#\r", "\n\n# note\n"])))
    return "".join(lines[: draw(st.sampled_from([None, -1]))])


def outcome(path, compiled_from):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(svmlight, "COMPILED_FROM_BYTES", compiled_from)
        try:
            file = svmlight.read_ranking_file(path)
        except StriverError as error:
            return str(error)
    arrays = csr_array(file.data.features).toarray(), file.data.labels, file.data.bounds
    return file.has_qids, [each.tolist() for each in (*arrays, file.indices, file.file_rows)]


@given(text=plain_files())
def test_a_plain_file_is_read_to_the_same_numbers(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "plain").write_bytes(text.encode())
    assert plain_rows.read_plain_rows(path) is not None
    assert outcome(path, 0) == outcome(path, np.inf)


@given(text=plain_files(), at=st.integers(0, 200), slip=st.sampled_from(SLIPS))
@example(text="1 qid:1 1:1\n1 1:1\n", at=0, slip=" ")
@example(text="1 qi", at=0, slip=" ")
@example(text="", at=0, slip="#")
def test_any_other_file_gives_the_same_rows_or_error(tmp_path_factory, text, at, slip):
    at %= len(text) + 1
    path = tmp_path_factory.getbasetemp() / "slipped"
    path.write_bytes((text[:at] + slip + text[at:]).encode())
    assert outcome(path, 0) == outcome(path, np.inf)


def test_blocks_end_with_their_lines(tmp_path, monkeypatch):
    (path := tmp_path / "rows").write_text(text := "".join(f"1 7:{n}.5\n" for n in range(99)))
    pieces = [text[at : at + 7].encode() for at in range(0, len(text), 7)]
    monkeypatch.setattr(plain_rows, "stream_bytes", lambda _: pieces)
    monkeypatch.setattr(plain_rows, "_BLOCK_BYTES", 20)
    assert plain_rows.read_plain_rows(path).values.tolist() == [n + 0.5 for n in range(99)]


def test_long_numbers_are_rounded_as_python_rounds_them(tmp_path):
    random = np.random.default_rng(0)
    digits, points = random.integers(2**52, 10**18, 50_000), random.integers(7, 25, 50_000)
    written = [f"{number}e-{point}" for number, point in zip(digits, points, strict=True)]
    written += [f"{2**53 + 2 * step + 1}.0" for step in range(9)]  # Each is a tie.
    text = "".join(f"1 1:{it}\n" for it in written)
    (path := tmp_path / "rows").write_text(text)
    assert plain_rows.read_plain_rows(path).values.tolist() == list(map(float, written))
