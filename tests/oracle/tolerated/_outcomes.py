"""Questions about what a call gave."""

import re


def says(error, pattern):
    return isinstance(error, Exception) and bool(re.search(pattern, str(error)))


def failed(outcome):
    return isinstance(outcome, Exception)
