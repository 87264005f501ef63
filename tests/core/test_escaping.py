import random
from urllib.parse import quote, quote_plus

import pytest

from striver.core.escaping import escaper


@pytest.mark.parametrize("letters", [[*map(chr, range(128))], [*"a -%20/:#é日"]])
def test_escapes_are_the_standard_librarys(letters):
    rng = random.Random(0)
    for text in ("".join(rng.choices(letters, k=12)) for _ in range(300)):
        assert escaper("/:")(text) == quote(text, "/:")
        assert escaper("@", space="+")(text) == quote_plus(text, "@")
        assert escaper("", dash="%2D")(text) == quote(text, "").replace("-", "%2D")
