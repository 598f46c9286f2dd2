"""On a machine with a card: check every op against the CPU, and then time the GPU."""

import sys
from pathlib import Path

import pytest

from tests.benchmarks import gpu

gpu.require_card()
status = pytest.main(["-q", str(Path(__file__).with_name("on_device.py"))])
if status:
    sys.exit(status)
gpu.main()
