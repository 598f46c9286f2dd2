"""TensorFlow 1: ``import tensorlab.compat.v1 as tf``, then ``tf.disable_v2_behavior()``.

It has the names below, the old names of ``tensorlab._removed``, and all of today's.
"""

# ruff: noqa: F401
from tensorlab import __version__ as __version__
from tensorlab import where as where_v2
from tensorlab._core.dimension import Dimension
from tensorlab._graph.control import control_dependencies, group, no_op
from tensorlab._graph.nodes import Operation
from tensorlab._removed import RENAMED as _RENAMED
from tensorlab.compat.v1 import (
    debugging,
    image,
    initializers,
    layers,
    linalg,
    logging,
    losses,
    manip,
    math,
    metrics,
    nn,
    ragged,
    random,
    sparse,
    train,
)
from tensorlab.compat.v1._changed import constant, where
from tensorlab.compat.v1._collections import (
    GraphKeys,
    add_to_collection,
    add_to_collections,
    all_variables,
    get_collection,
    get_collection_ref,
    global_variables,
    global_variables_initializer,
    local_variables,
    local_variables_initializer,
    model_variables,
    moving_average_variables,
    trainable_variables,
    variables_initializer,
)
from tensorlab.compat.v1._config import ConfigProto, GPUOptions, GraphOptions, OptimizerOptions
from tensorlab.compat.v1._feeding import SparseTensorValue
from tensorlab.compat.v1._inputs import placeholder, placeholder_with_default, sparse_placeholder
from tensorlab.compat.v1._missing import not_in_v1 as _not_in_v1
from tensorlab.compat.v1._modes import (
    disable_eager_execution,
    disable_v2_behavior,
    enable_eager_execution,
    enable_v2_behavior,
    get_default_graph,
    get_default_session,
    reset_default_graph,
)
from tensorlab.compat.v1._networks import extract_image_patches
from tensorlab.compat.v1._printing import Print
from tensorlab.compat.v1._publishing import publish as _publish
from tensorlab.compat.v1._session import InteractiveSession, Session
from tensorlab.compat.v1._signatures import (
    arg_max,
    arg_min,
    multinomial,
    name_scope,
    to_double,
    to_float,
    to_int32,
    to_int64,
)
from tensorlab.compat.v1._spellings import batch_matmul, concat, div, reverse, select, split
from tensorlab.compat.v1._training import gradients
from tensorlab.compat.v1._variable_scopes import (
    AUTO_REUSE,
    VariableScope,
    get_variable,
    get_variable_scope,
    variable_scope,
)
from tensorlab.compat.v1._variables import (
    Variable,
    assign,
    assign_add,
    assign_sub,
    scatter_add,
    scatter_max,
    scatter_min,
    scatter_nd_add,
    scatter_nd_sub,
    scatter_nd_update,
    scatter_sub,
    scatter_update,
)

constant_initializer = initializers.constant
glorot_normal_initializer = initializers.glorot_normal
glorot_uniform_initializer = initializers.glorot_uniform
ones_initializer = initializers.ones
orthogonal_initializer = initializers.orthogonal
random_normal_initializer = initializers.random_normal
random_uniform_initializer = initializers.random_uniform
truncated_normal_initializer = initializers.truncated_normal
uniform_unit_scaling_initializer = initializers.uniform_unit_scaling
variance_scaling_initializer = initializers.variance_scaling
zeros_initializer = initializers.zeros
initialize_all_variables = global_variables_initializer
initialize_local_variables = local_variables_initializer
initialize_variables = variables_initializer
reverse_v2 = reverse

__getattr__ = _not_in_v1
__all__ = _publish(globals(), _RENAMED)
