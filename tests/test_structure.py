"""What the package's files may import."""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import tensorlab


def imports(package):
    """What each module names in an import, wherever in the file that stands."""
    found = {}
    for path in package.rglob("*.py"):
        parts = path.relative_to(package.parent).with_suffix("").parts
        names = found[".".join(parts).removesuffix(".__init__")] = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                home = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                names.update(f"{home}.{alias.name}" for alias in node.names)
    return found


def assert_no_cycle(package):
    found = imports(package)
    graph = {
        module: {name if name in found else name.rpartition(".")[0] for name in names}
        for module, names in found.items()
    }
    TopologicalSorter(graph).prepare()


def test_no_modules_import_each_other():
    assert_no_cycle(Path(tensorlab.__file__).parent)


@pytest.mark.parametrize("where", ["def later():", "if TYPE_CHECKING:"])
def test_a_hidden_cycle_is_found(where, tmp_path):
    (tmp_path / "a.py").write_text(f"from {tmp_path.name} import b")
    (tmp_path / "b.py").write_text(f"{where}\n    from .a import name")
    with pytest.raises(CycleError):
        assert_no_cycle(tmp_path)


def test_the_product_imports_no_test_tools():
    names = set().union(*imports(Path(tensorlab.__file__).parent).values())
    tops = {name.partition(".")[0] for name in names}
    assert "numba" in tops and not tops & {"unittest", "mock", "pytest", "tests"}


def test_only_the_context_and_the_op_path_reach_into_its_dict():
    """Shortcuts would not notice a change that was made there. The op path only reads."""
    sources = Path(tensorlab.__file__).parent.rglob("*.py")
    reaching = re.compile(r"context\.__dict__|vars\(context\)|Context\.[a-z]+ =")
    found = {
        f"{path.parent.name}/{path.name}"
        for path in sources
        if reaching.search(path.read_text("utf-8"))
    }
    assert found == {"_core/context.py", "_tensor/tensor.py"}
