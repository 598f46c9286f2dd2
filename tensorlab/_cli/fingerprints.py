"""Telling whether a notebook has been worked in.

Its bytes cannot say: JupyterLab saves a notebook that was only opened, with other metadata.
"""

import hashlib
import json

# The chapters of release 0.1.0, whose course folders recorded only a digest of the bytes.
RELEASE_0_1 = {
    "00_start.ipynb": "5b505b16f6a43783557d4e281658b23a",
    "01_tensors.ipynb": "62aa8ea3d62c70e41b1dd63cd6bd6080",
    "02_constants.ipynb": "41503202b289cd7652bc24376a0e4910",
    "03_random.ipynb": "f270229d040f4326afce510756ae24b3",
    "04_shapes.ipynb": "7577ba64911d00b36d93815f95a6320e",
    "05_broadcasting.ipynb": "ee26d604198a844b425ec574a6b8e67d",
    "06_sparse.ipynb": "f6622a44f4e69a98942990ba45352a4e",
    "07_numba.ipynb": "48c013f0b37c98eaf8189299481b234e",
    "08_gpu.ipynb": "094599e54633e3d19ce8c80dfce05586",
    "09_gradients.ipynb": "bfd424929820decc65f5bd07f62f7132",
    "10_tensorflow1.ipynb": "7419fb5255e29d1274c9d9728bb8e55c",
    "11_batching.ipynb": "64094e964c301fa15cd01d3033d2514a",
    "12_capstone.ipynb": "594f31e3b217e9ccf750309e9f0ae3e5",
}


def fingerprint(content: bytes) -> str | None:
    """A digest of what a learner can type or run. None if ``content`` is not a notebook."""
    try:
        work = [
            (
                cell["cell_type"],
                "".join(cell["source"]),
                cell.get("metadata", {}).get("tags") or None,
                cell.get("attachments") or None,
                cell.get("execution_count"),
                [_text(output) for output in cell.get("outputs", [])],
            )
            for cell in json.loads(content)["cells"]
            if any(cell["source"]) or cell.get("outputs")  # Shift+Enter adds an empty last cell.
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()[:32]


def _text(output: dict) -> str:
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
