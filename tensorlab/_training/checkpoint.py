"""Checkpoint and CheckpointManager: saving objects' variables, and restoring them."""

import os
from collections.abc import Callable
from typing import Any

from tensorlab._autodiff.variable import Variable
from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._function.module import Watched
from tensorlab._training import archive, folder
from tensorlab._training.restoring import COUNTER, Restoring, Status
from tensorlab._training.tracking import children, is_trackable, prefixes, walk


class Checkpoint(Watched):
    """Saves the variables of modules, optimisers, lists and dicts, each under the path to it.

    >>> import tempfile
    >>> w = tl.Variable([1.0, 2.0])
    >>> checkpoint = tl.train.Checkpoint(weights=w)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = checkpoint.save(folder + "/model")
    ...     _ = w.assign([0.0, 0.0])
    ...     _ = checkpoint.restore(path).assert_consumed()
    >>> w.numpy()
    array([1., 2.], dtype=float32)
    """

    __module__ = "tensorlab.train"

    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        for name, value in (kwargs if root is None else {"root": root, **kwargs}).items():
            if not is_trackable(value):
                raise ValueError(
                    f"Checkpoint got a {type(value).__name__} for {name}. It saves variables, "
                    "tl.Modules, optimisers, and lists and dicts of them: keep a number in a "
                    "tl.Variable, and derive a model's class from tl.Module."
                )
            if name in kwargs and children(root).get(name, value) is not value:
                raise ValueError(f"Checkpoint's root has another {name} already. Rename this one.")
        vars(self).update(kwargs if root is None else {"root": root, **kwargs})

    def _saved_parts(self) -> dict[str, Any]:
        """A root's attributes count as the checkpoint's own."""
        own = dict(vars(self))
        return (
            own if isinstance(own.get("root"), Variable) else children(own.pop("root", None)) | own
        )

    @property
    def save_counter(self) -> Variable:
        """How many times ``save`` has been called."""
        if COUNTER not in vars(self):
            vars(self)[COUNTER] = Variable(0, False, name=COUNTER, dtype=dtypes.int64)
        return vars(self)[COUNTER]

    @public
    def write(self, file_prefix: Any, options: None = None) -> str:
        """Write ``file_prefix`` + ".npz", with no number and no note of it in the folder."""
        _check_usable(options)
        prefix, found = os.fsdecode(file_prefix), list(walk(self))
        firsts = [(path, each) for path, each, first in found if path == first]
        values = {path: each._value for path, each in firsts if isinstance(each, Variable)}
        if len(values) != sum(isinstance(each, Variable) for _, each in firsts):
            raise ValueError('Two variables have one path, as with keys 1 and "1". Rename a key.')
        used = prefixes(values)
        aliases = {path: first for path, _, first in found if path != first and first in used}
        archive.write(prefix, values, aliases)
        return prefix

    @public
    def save(self, file_prefix: Any, options: None = None) -> str:
        """Write the next of ``file_prefix``-1, -2 and so on, and note it as the folder's newest."""
        path = self._numbered(os.fsdecode(file_prefix), None, options)
        folder.write_state([path])
        return path

    def _numbered(self, prefix: str, number: Any, options: None) -> str:
        _check_usable(options)
        count = int(self.save_counter.assign_add(1))
        try:
            return self.write(f"{prefix}-{count if number is None else int(number)}")
        except BaseException:
            self.save_counter.assign_sub(1)
            raise

    @public
    def read(self, save_path: Any, options: None = None) -> Status:
        """Restore what ``write`` wrote."""
        _check_usable(options)
        if save_path is None:
            return Status(self, None)
        restoring = Restoring(archive.read(os.fsdecode(save_path)))
        restoring.start(self, vars(self).get("root"))
        return Status(self, restoring)

    @public
    def restore(self, save_path: Any, options: None = None) -> Status:
        """Give each variable its saved values; one that is made later gets them then.

        If any variable is not in the file, or does not fit, none changes. None restores nothing.
        """
        _check_usable(options)
        if save_path is not None:
            _ = self.save_counter
        return self.read(save_path)


def _check_usable(options: Any) -> None:
    if options is not None:
        raise ValueError("A checkpoint's options= belong to distributed training. Leave them out.")
    if context.graph is not None:
        raise NotImplementedError(
            "A Checkpoint works on values, so call it outside tl.function. In a TensorFlow 1 graph, "
            "use tf.train.Saver."
        )


class CheckpointManager:
    """Saves numbered checkpoints in a folder, and deletes all but the newest ``max_to_keep``.

    >>> import os, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     manager = tl.train.CheckpointManager(tl.train.Checkpoint(w=tl.Variable(1)), folder, 2)
    ...     paths = [manager.save() for _ in range(3)]
    ...     sorted(os.listdir(folder))
    ['checkpoint', 'ckpt-2.npz', 'ckpt-3.npz']
    """

    __module__ = "tensorlab.train"

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Any,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Variable | None = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(
                f"max_to_keep is a positive number, or None for all; got {max_to_keep}."
            )
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("checkpoint_interval counts steps, so it needs a step_counter too.")
        self.checkpoint, self.directory = checkpoint, directory
        self.checkpoint_interval, self._step_counter = checkpoint_interval, step_counter
        self._init_fn, self._last_step = init_fn, last_checkpoint_step
        self._prefix = os.path.join(directory, checkpoint_name)
        state = folder.get_checkpoint_state(directory)
        # It deletes these later, so whatever the file says, they must lie in this folder.
        home = os.path.dirname(os.path.abspath(self._prefix))
        paths = [
            path
            for path in (state.all_model_checkpoint_paths if state else ())
            if os.path.dirname(os.path.realpath(path)) == os.path.realpath(home)
        ]
        self._recent = folder.Recent(max_to_keep, keep_checkpoint_every_n_hours, paths)
        self.latest_checkpoint = state.model_checkpoint_path if state else None

    @property
    def checkpoints(self) -> list[str]:
        """The paths of those that it keeps, oldest first."""
        return list(self._recent.paths)

    @public
    def save(
        self, checkpoint_number: Any = None, check_interval: bool = True, options: None = None
    ) -> str | None:
        """Save, and give the path; or give None, if ``checkpoint_interval`` has not passed."""
        step = None if self._step_counter is None else int(self._step_counter)
        if not (self.checkpoint_interval is None or step is None or self._last_step is None):
            early = check_interval and step < self._last_step + self.checkpoint_interval
            if early or step == self._last_step:
                return None
        path = self.checkpoint._numbered(self._prefix, checkpoint_number, options)
        self._recent.add(path)
        self.latest_checkpoint, self._last_step = path, step
        return path

    @public
    def restore_or_initialize(self) -> str | None:
        """Restore the newest checkpoint and give its path. If there is none, call ``init_fn``."""
        if self.latest_checkpoint is not None:
            self.checkpoint.restore(self.latest_checkpoint)
            self._last_step = None if self._step_counter is None else int(self._step_counter)
        elif self._init_fn is not None:
            self._init_fn()
        return self.latest_checkpoint


@public
def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    """The name and shape of each array in a checkpoint, or in a folder's newest.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = tl.train.Checkpoint(layer={"w": tl.Variable([1, 2])}).save(folder + "/model")
    ...     tl.train.list_variables(folder)
    [('layer/w', [2]), ('save_counter', [])]
    """
    path = os.fsdecode(ckpt_dir_or_file)
    arrays = archive.read(folder.latest_checkpoint(path) or path).arrays
    return sorted((name, list(array.shape)) for name, array in arrays.items())
