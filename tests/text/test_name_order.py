from hypothesis import given
from hypothesis import strategies as st

from striver.text.name_order import numbered_names


@given(st.lists(st.lists(st.sampled_from(["a", "b", "é", "𠀀", "1234567"])).map("".join)))
def test_names_are_numbered_as_python_sorts_them(names):
    distinct, places = numbered_names(names, 16)
    expected = sorted(set(names))
    assert distinct.tolist() == [name.encode()[:16] for name in expected]
    assert places.tolist() == list(map(expected.index, names))
