"""List everything that a release promises to keep. Run it to record additions in public_names.txt."""

import enum
import importlib
import inspect
import tempfile
from pathlib import Path

import numpy as np

import tensorlab as tl
from tensorlab import learn, text
from tensorlab._cli.main import _parser
from tensorlab._core.tensor import TensorBase
from tensorlab.compat import v1

RECORD = Path(__file__).parents[1] / "tests" / "public_names.txt"


def public_modules():
    package = Path(tl.__file__).parent
    for path in sorted(package.rglob("*.py")):
        parts = [
            part for part in path.relative_to(package).with_suffix("").parts if part != "__init__"
        ]
        if not any(part.startswith("_") for part in parts):
            yield importlib.import_module(".".join(["tensorlab", *parts]))


class _Shown(str):
    __repr__ = str.__str__


def _bare(parameter):
    default = parameter.default
    if callable(default) and default is not parameter.empty:
        default = _Shown(getattr(default, "__name__", type(default).__name__))
    elif type(default) is object:
        default = _Shown("...")
    return parameter.replace(annotation=parameter.empty, default=default)


def signature_of(function):
    shown = inspect.signature(function).parameters.values()
    return str(inspect.Signature([_bare(each) for each in shown if each.name != "self"]))


def constructs(value):
    """Whether it is a class with a signature of ours. An enum's changes with Python's version."""
    is_plain_class = inspect.isclass(value) and not issubclass(value, enum.Enum)
    return is_plain_class and inspect.isfunction(value.__init__)


def _is_ours(kind):
    return kind.__module__.startswith("tensorlab")


def _describe(name, value, seen):
    if inspect.ismodule(value) or not callable(value):
        yield name
        if inspect.ismodule(value) and value not in seen:
            seen[value] = name
            for member in value.__all__:
                yield from _describe(f"{name}.{member}", getattr(value, member), seen)
    elif value in seen:
        yield f"{name} is {seen[value]}"
    else:
        seen[value] = name
        is_class = inspect.isclass(value)
        yield name + (signature_of(value) if constructs(value) or not is_class else "")
        owners = filter(_is_ours, value.__mro__) if is_class else []
        for member in sorted({each for owner in owners for each in vars(owner) if each[0] != "_"}):
            found = getattr(value, member)
            yield f"{name}.{member}" + (signature_of(found) if inspect.isroutine(found) else "")


def _samples():
    """What calls return and constructors fill in, by the call. No module lists these attributes."""
    words = text.Field()
    fields = [("words", words)]
    dataset = text.Dataset([text.Example.fromlist(["a b"], fields)], fields)
    words.build_vocab(dataset)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "vectors.txt").write_text("a 1 2")
        vectors = text.Vectors("vectors.txt", folder)
    with tl.Graph().as_default() as graph, v1.Session() as session:
        symbolic = v1.placeholder(tl.float32)
        sparse, ragged = session.run([tl.sparse.eye(1), tl.ragged.constant([[1]])])
    exercise = learn.exercise("countdown")
    trace = learn.trace_cuda(lambda out: out.__setitem__(1, 0), 1, 1, np.zeros(1))
    return {
        "Graph()": graph,
        "Variable()[0]": tl.Variable([1])[0],
        "config.list_physical_devices()[0]": tl.config.list_physical_devices("CPU")[0],
        "errors.OpError()": tl.errors.OpError(None, None, "", 0),
        "compat.v1.placeholder()": symbolic,
        "compat.v1.placeholder().op": symbolic.op,
        "compat.v1.Session().run(sparse)": sparse,
        "compat.v1.Session().run(ragged)": ragged,
        "learn.draw()": learn.draw(1),
        "learn.exercise()": exercise,
        "learn.exercise().check()": exercise.check(None),
        "learn.exercise().hint()": exercise.hint(1),
        "learn.explain()": learn.explain(tl.identity, 1),
        "learn.plot()": learn.plot([1, 2]),
        "learn.show_images()": learn.show_images(np.eye(2)),
        "learn.source()": learn.source(tl.reshape),
        "learn.trace_cuda()": trace,
        "learn.trace_cuda().problems[0]": trace.problems[0],
        "text.Batch()": text.Batch([], dataset),
        "text.Dataset()": dataset,
        "text.Field()": words,
        "text.Iterator()": text.Iterator(dataset, 1),
        "text.Vectors()": vectors,
        "text.Vocab()": words.vocab,
    }


def _attributes(call, value, seen):
    """Those that the object's published classes do not already record."""
    owners = [kind for kind in type(value).__mro__ if _is_ours(kind) and kind not in seen]
    owners = [kind for kind in owners if kind is not TensorBase]  # Its members are Tensor's.
    names = {name for holder in (value, *owners) for name in getattr(holder, "__dict__", ())}
    for name in sorted(name for name in names if name[0] != "_"):
        found = getattr(type(value), name, None)
        yield f"tensorlab.{call}.{name}" + (
            signature_of(found) if inspect.isfunction(found) else ""
        )


def _flags(command, parser):
    for action in parser._actions:
        yield from (f"{command} {flag}" for flag in action.option_strings)
        for name, subparser in (action.choices or {}).items():
            yield from _flags(f"{command} {name}", subparser)


def promises():
    modules = sorted(
        public_modules(), key=lambda module: (module.__name__.count("."), module.__name__)
    )
    seen = dict.fromkeys(modules)
    for module in modules:
        for name in getattr(module, "__all__", []):
            yield from _describe(f"{module.__name__}.{name}", getattr(module, name), seen)
    for call, value in _samples().items():
        yield from _attributes(call, value, seen)
    yield from _flags("tensorlab", _parser())
    yield from sorted(f"exercise {exercise.id}" for exercise in learn.exercises())


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in promises()))
