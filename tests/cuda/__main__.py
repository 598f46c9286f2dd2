"""On a machine with a GPU: check every op against the CPU, and then time the GPU."""

import sys
from pathlib import Path

import pytest

from benchmarks import gpu

gpu.require_gpu()
status = pytest.main(["-q", str(Path(__file__).with_name("on_device.py"))])
if status:
    sys.exit(status)
gpu.main()
