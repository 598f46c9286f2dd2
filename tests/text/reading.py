"""What the tests of files share."""

import pytest

BY_NAME, IN_ORDER = "by name", "in order"


def refused(line, *phrases):
    return pytest.raises(ValueError, match=rf"data\.txt, line {line}: .*" + ".*".join(phrases))


def warned(line, *phrases):
    return pytest.warns(UserWarning, match=rf"data\.txt, line {line}: .*" + ".*".join(phrases))
