"""Runs scikit-learn's own array API tests on krnl, in place of the libraries that they name.

    python -m tests.support.scikit_learn [--sample] [pytest's options]

SciPy reads SCIPY_ARRAY_API when it is imported, so this needs a process of its own.
"""

import functools
import inspect
import itertools
import os
import re
import sys
from pathlib import Path

import pytest

NAMESPACE = "krnl.array_api"
# These go through all estimators and all metrics.
COMMON = ("test_estimators", "test_array_api_compliance")
SAMPLED_CASES = 3  # Of each other test.


class Selection:
    """The pytest plugin that keeps the tests which name krnl."""

    def pytest_addoption(self, parser):
        parser.addoption("--sample", action="store_true", help="only float32, and few cases of each estimator's tests")

    def pytest_pycollect_makeitem(self, name, obj):
        """The tests that take no namespace have twenty thousand cases, which take long to collect."""
        if name.startswith("test_") and name not in COMMON and inspect.isfunction(obj):
            return None if re.search("namespace|ns_and_device|array_input", str(inspect.signature(obj))) else []
        return None

    def pytest_collection_modifyitems(self, config, items):
        items[:] = [x for x in items if "krnl" in x.name]
        if config.getoption("--sample"):
            public = [x for x in items if not re.search(r"\.(utils|_loss)\.", x.module.__name__)]
            groups = itertools.groupby((x for x in public if "float32" in x.name), lambda x: x.function)
            items[:] = [x for _, cases in groups for x in sampled(list(cases))]


def sampled(cases):
    return cases if cases[0].originalname in COMMON else cases[:: -(-len(cases) // SAMPLED_CASES)]


def put_krnl_in_place():
    """The tests import these functions by name, so they are replaced before any test is."""
    from sklearn.utils import _array_api

    krnl, numpy = (_array_api.NamespaceAndDevice(name, None) for name in (NAMESPACE, "numpy"))
    combinations = [(NAMESPACE, None, "float32"), (NAMESPACE, None, "float64")]
    mixtures = [(numpy, krnl, "numpy to krnl"), (krnl, numpy, "krnl to numpy")]
    _array_api.yield_namespaces = lambda **_: [NAMESPACE]
    _array_api.yield_namespace_device_dtype_combinations = lambda **_: combinations
    _array_api.yield_mixed_namespace_input_permutations = lambda: mixtures

    from sklearn.utils import estimator_checks

    every_check = estimator_checks._yield_all_checks

    def checks(*arguments, **options):
        for check in every_check(*arguments, **options):
            if getattr(check, "keywords", None) == {"array_namespace": "array_api_strict"}:
                yield functools.partial(check, array_namespace=NAMESPACE)
            elif NAMESPACE in repr(check):
                yield check

    estimator_checks._yield_all_checks = checks


def main(*given):
    os.environ["SCIPY_ARRAY_API"] = "1"
    put_krnl_in_place()
    root = Path(sys.modules["sklearn"].__file__).parent
    files = [x for x in sorted(root.rglob("test_*.py")) if re.search(b"yield_(mixed_)?namespace", x.read_bytes())]
    options = ["-q", "-c", os.devnull, "--rootdir", root, "-p", "no:cacheprovider", "--disable-warnings"]
    return pytest.main([*map(str, [*options, root / "tests" / "test_common.py", *files]), *given], [Selection()])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
