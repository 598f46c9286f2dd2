"""TensorFlow 1's ``tf.initializers``."""

# ruff: noqa: F401
from tensorlab.compat.v1._collections import global_variables_initializer as global_variables
from tensorlab.compat.v1._collections import local_variables_initializer as local_variables
from tensorlab.compat.v1._collections import variables_initializer as variables
from tensorlab.compat.v1._initializers import Constant as constant
from tensorlab.compat.v1._initializers import GlorotNormal as glorot_normal
from tensorlab.compat.v1._initializers import GlorotUniform as glorot_uniform
from tensorlab.compat.v1._initializers import Identity as identity
from tensorlab.compat.v1._initializers import Ones as ones
from tensorlab.compat.v1._initializers import Orthogonal as orthogonal
from tensorlab.compat.v1._initializers import RandomNormal as random_normal
from tensorlab.compat.v1._initializers import RandomUniform as random_uniform
from tensorlab.compat.v1._initializers import TruncatedNormal as truncated_normal
from tensorlab.compat.v1._initializers import UniformUnitScaling as uniform_unit_scaling
from tensorlab.compat.v1._initializers import VarianceScaling as variance_scaling
from tensorlab.compat.v1._initializers import Zeros as zeros
from tensorlab.compat.v1._initializers import he_normal, he_uniform, lecun_normal, lecun_uniform
from tensorlab.compat.v1._publishing import publish as _publish

__all__ = _publish(globals())
