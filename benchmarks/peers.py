"""The libraries that tensorlab is timed against; None for one that is not installed."""

import importlib
import importlib.util
import os
import warnings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")
warnings.filterwarnings("ignore", "Sparse .*|index_reduce", UserWarning)

PACKAGES = {
    "NumPy": "numpy",
    "SciPy": "scipy",
    "PyTorch": "torch",
    "TensorFlow": "tensorflow",
    "torchtext": "torchtext",
}
INSTALLED = {
    name: importlib.import_module(package)
    for name, package in PACKAGES.items()
    if importlib.util.find_spec(package)
}
MISSING = [name for name in PACKAGES if name not in INSTALLED]

scipy, torch, tf, torchtext = map(INSTALLED.get, ["SciPy", "PyTorch", "TensorFlow", "torchtext"])
