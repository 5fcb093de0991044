"""The code in the manual's pages."""

import re


def examples(page, with_torch=False):
    """A page's blocks of Python. Those that are marked `py` are fragments, or else need PyTorch."""
    blocks = re.findall(r"(?ms)^```(python|py)\n(.*?)^```", page.read_text(encoding="utf-8"))
    return [code for mark, code in blocks if mark == "python" or (with_torch and "import torch\n" in code)]
