"""Names, aliases and signatures against TensorFlow's, and that no public op lacks a case."""

import inspect
from collections import defaultdict
from operator import attrgetter
from types import SimpleNamespace

import pytest
import tensorflow as tf

import tensorlab as tl
from tests.cases import all_cases

MODULES = ["", "math.", "linalg.", "nn.", "random.", "sparse.", "ragged.", "errors.", "config."]
MODULES += ["debugging.", "dtypes.", "image."]
OUR_OWN = {
    "padded_concat",
    "padded_reshape",
    "sparse.coalesce",
    "sparse.from_scipy",
    "sparse.to_scipy",
}
# These compute no tensor from tensors, so they have tests of their own rather than a case.
NOT_OPS = {
    *("function", "cond", "case", "while_loop", "map_fn", "scan", "foldl", "foldr", "print"),
    *("executing_eagerly", "config.run_functions_eagerly", "config.functions_run_eagerly"),
    *("custom_gradient", "random.get_global_generator", "random.set_global_generator"),
    "as_dtype",
    "dtypes.as_dtype",
    "config.list_physical_devices",
    "device",
    "is_tensor",
    "name_scope",
    "random.set_seed",
    "sparse.from_scipy",
    "sparse.to_scipy",
}


def module_of(library, prefix):
    return attrgetter(prefix[:-1])(library) if prefix else library


PUBLIC = {
    prefix + name: getattr(module_of(tl, prefix), name)
    for prefix in MODULES
    for name in module_of(tl, prefix).__all__
}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
METHODS = [
    f"{name}.{member}"
    for name, value in PUBLIC.items()
    if inspect.isclass(value) and "." not in name
    for member in dir(value)
    if member[0] != "_" and inspect.isroutine(getattr(value, member))
    if hasattr(getattr(tf, name), member) and member != "get_operations"  # That one is in C.
]


def parameters(function):
    """Names, kinds and defaults. Defaults that are objects of a library go by their name."""
    return [
        (each.name, each.kind, getattr(each.default, "name", each.default))
        for each in inspect.signature(function).parameters.values()
        if each.name not in ("self", "cls")
    ]


def test_every_public_op_has_a_case():
    covered = {FUNCTIONS.get(case.op) for case in all_cases()}
    assert {name for name, op in FUNCTIONS.items() if op not in covered} - NOT_OPS == set()


def test_only_our_own_ops_go_uncompared():
    compared = {case.op for case in all_cases() if case.in_tensorflow}
    assert {case.op for case in all_cases()} - compared <= OUR_OWN | {"SparseTensor.__rmul__"}


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - OUR_OWN - {"text", "learn"}))
def test_tensorflow_has_the_name(name):
    assert callable(attrgetter(name)(tf)) == callable(PUBLIC[name])


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - OUR_OWN) + METHODS)
def test_the_signature_is_tensorflows(name):
    # tf.Variable is abstract: the methods that run are its instances'.
    theirs = attrgetter(name)(
        tf if "Variable." not in name else SimpleNamespace(Variable=tf.Variable(0))
    )
    assert parameters(attrgetter(name)(tl)) == parameters(theirs)


def test_every_alias_that_tensorflow_has_is_here():
    spellings = defaultdict(set)
    for prefix in MODULES:
        module = module_of(tf, prefix)
        for name in dir(module):
            if name[0] != "_":
                spellings[id(getattr(module, name))].add(prefix + name)
    shared = [name for name in PUBLIC.keys() - OUR_OWN if callable(PUBLIC[name])]
    missing = {
        alias
        for name in shared
        for alias in spellings[id(attrgetter(name)(tf))]
        if PUBLIC.get(alias) is not PUBLIC[name]
    }
    assert missing == set()
