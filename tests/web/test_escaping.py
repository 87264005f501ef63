from urllib.parse import quote, quote_plus

from hypothesis import given
from hypothesis import strategies as st

from striver.web.escaping import form_quoted, quoted


@given(st.text() | st.text(st.characters(max_codepoint=127)))
def test_values_are_escaped_as_the_standard_library_does(value):
    assert quoted(value) == quote(value, "/:")
    assert form_quoted(value) == quote_plus(value, "!$'()*,/:;?@")
