"""What runs on the host even inside ``with tl.device("GPU:0")``, and why.

Keys are launchers' names. The table in docs/gpu.md is tested against this one.
"""

ON_HOST = {
    "constant": "The values come from the host.",
}

STRINGS = "Strings vary in length, so a string tensor's elements stay on the host."
