"""Saver: a session's variables to a checkpoint, and back, by their names."""

import os
from collections.abc import Mapping
from typing import Any

from tensorlab._autodiff.variable import Variable
from tensorlab._core.context import context
from tensorlab._core.errors import NotFoundError, public
from tensorlab._graph.scopes import name_scope
from tensorlab._training import archive, checkpoint, folder
from tensorlab.compat.v1._inputs import placeholder
from tensorlab.compat.v1._modes import HOW_TO_LEAVE_EAGER_MODE, get_default_graph
from tensorlab.compat.v1._training_optimizer import bare_name, in_graph_of


@public
def checkpoint_exists(checkpoint_prefix: Any) -> bool:
    """Whether there is a checkpoint at a path such as ``save`` returns.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.train.checkpoint_exists("no/such/model")
    False
    """
    return archive.exists(os.fsdecode(checkpoint_prefix))


class Checkpoint(checkpoint.Checkpoint):
    """``tl.train.Checkpoint`` with no ``root``, for eager mode. A graph needs a Saver.

    >>> import tensorlab.compat.v1 as tf
    >>> int(tf.train.Checkpoint(w=tf.Variable(1.0)).save_counter)
    0
    """

    __module__ = "tensorlab.compat.v1.train"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)


class Saver:
    """Saves and restores variables: those that the graph has by now, or a list or dict of them.

    >>> import tempfile
    >>> import tensorlab.compat.v1 as tf
    >>> with tempfile.TemporaryDirectory() as folder, tf.Graph().as_default():
    ...     w, saver = tf.Variable([1, 2], name="w"), tf.train.Saver()
    ...     with tf.Session() as session:
    ...         session.run(w.initializer)
    ...         path = saver.save(session, folder + "/model", global_step=7)
    ...     with tf.Session() as session:
    ...         saver.restore(session, tf.train.latest_checkpoint(folder))
    ...         print(path.removeprefix(folder), session.run(w))
    /model-7 [1 2]
    """

    __module__ = "tensorlab.compat.v1.train"

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: None = None,
        builder: None = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = 2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        if saver_def is not None or builder is not None or defer_build:
            raise ValueError(
                "Saver's saver_def=, builder= and defer_build= belong to TensorFlow's saved graphs, "
                "which tensorlab lacks. Leave them out, and make the Saver after the variables."
            )
        if var_list is None and context.graph is None:
            raise RuntimeError(
                "In eager mode a Saver needs a list or dict of the variables to save.\n"
                + HOW_TO_LEAVE_EAGER_MODE
            )
        self._variables = _by_name(
            get_default_graph().get_collection("variables") if var_list is None else var_list
        )
        if not self._variables and not allow_empty:
            raise ValueError("No variables to save. Make the Saver after the model's variables.")
        self._reshape, self._digits = reshape, 8 if pad_step_number else 0
        self._recent = folder.Recent(max_to_keep, keep_checkpoint_every_n_hours)
        self._eager = all(each.initializer is None for each in self._variables.values())
        if not self._eager:  # Built now, as the graph may be finalized before a restore.
            variables = list(self._variables.values())
            with in_graph_of(variables[0]), name_scope(name or "save"):
                self._inputs = [placeholder(each.dtype) for each in variables]
                pairs = zip(variables, self._inputs, strict=True)
                self._assignments = [variable.assign(value).op for variable, value in pairs]

    @property
    def last_checkpoints(self) -> list[str]:
        """The paths that it has saved and not deleted, oldest first."""
        return list(self._recent.paths)

    def _check_session(self, sess: Any) -> None:
        if not self._eager and not hasattr(sess, "run"):
            raise TypeError(f"A Saver needs the session that holds the values; got {sess!r}.")

    @public
    def save(
        self,
        sess: Any,
        save_path: Any,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Write ``save_path``-``global_step``.npz, and give the path to restore it from."""
        self._check_session(sess)
        if os.path.dirname(latest_filename or ""):
            raise ValueError(f"latest_filename is a name with no folder; got {latest_filename!r}.")
        path = os.fsdecode(save_path)
        if global_step is not None:
            if getattr(getattr(global_step, "_value", global_step), "_data", ...) is None:
                global_step = sess.run(global_step)
            path += f"-{int(global_step):0{self._digits}}"
        if not self._variables:
            return None
        archive.write(path, self._variables if self._eager else sess.run(self._variables), {})
        if write_state:
            self._recent.add(path, latest_filename)
        return path

    # Not `public`, which would take a misfit inside a graph's block for a fault in building it.
    def restore(self, sess: Any, save_path: Any) -> None:
        """Give each variable its saved values, so that it needs no initialising.

        If any is not in the file, or does not fit, none changes.
        """
        if not self._variables:
            return
        self._check_session(sess)
        if save_path is None:
            raise ValueError(
                "restore got None for its path. latest_checkpoint gives that for a folder with no "
                "checkpoint in it: check the folder's name, or save first."
            )
        try:
            saved = archive.read(os.fsdecode(save_path))
        except NotFoundError as error:
            raise ValueError(error.message) from None
        if missing := [name for name in self._variables if name not in saved.arrays]:
            raise saved.missing(
                missing,
                "A name gets a number when it is used twice: call tf.reset_default_graph() before "
                "building the model again. To restore only some variables, list them for the Saver.",
            )
        values = []
        for name, variable in self._variables.items():
            array = saved.arrays[name]
            if self._reshape and array.size == variable.shape.num_elements():
                array = array.reshape(variable._shape)
            saved.check_fit(name, array, variable)
            values.append(array)
        if self._eager:
            for variable, array in zip(self._variables.values(), values, strict=True):
                variable.assign(array)
        else:
            sess.run(self._assignments, dict(zip(self._inputs, values, strict=True)))


def _by_name(var_list: Any) -> dict[str, Variable]:
    given = list(var_list.values() if isinstance(var_list, Mapping) else var_list)
    if not all(isinstance(each, Variable) for each in given):
        raise TypeError("A Saver takes a list of variables, or a dict of them by name.")
    if isinstance(var_list, Mapping):
        if not all(isinstance(name, str) for name in var_list):
            raise TypeError("The keys of a Saver's dict are names in the file, so must be strings.")
        return dict(var_list)
    named: dict[str, Variable] = {}
    for variable in given:
        if named.setdefault(bare_name(variable), variable) is not variable:
            raise ValueError(
                f"Two variables are named {bare_name(variable)}. Give each its own name=, or pass "
                "the Saver a dict."
            )
    return named
