"""The PyTorch device. `aten/` says what each op computes on Arrays, and the files here connect that to PyTorch."""

import re

try:
    import torch
except ImportError as error:
    raise ImportError('krnl.torch needs PyTorch: pip install "krnl-vulkan[torch]"') from error

if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < (2, 11):
    raise ImportError(f"krnl.torch needs PyTorch 2.11 or later, and this is {torch.__version__}")
