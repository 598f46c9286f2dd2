import pytest

from tensorlab import text
from tests.text.reading import BY_NAME, IN_ORDER


@pytest.fixture
def read(tmp_path):
    def read(content, format="csv", fields=IN_ORDER, name="data.txt", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        pairs = [("text", text.Field()), ("label", text.LabelField())]
        if fields in (BY_NAME, IN_ORDER):
            fields = {pair[0]: pair for pair in pairs} if fields is BY_NAME else pairs
        data = text.TabularDataset(path, format, fields, **options)
        return [tuple(vars(example).values()) for example in data]

    return read


@pytest.fixture
def load(tmp_path):
    def load(content, name="data.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return text.Vectors(name, tmp_path, **options)

    return load
