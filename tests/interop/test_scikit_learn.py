"""A sample of scikit-learn's own array API tests. docs/scipy.md has the tally of all."""

import re

import pytest

from tests.support import run_python

# All that declare support. The last four do so only with some parameters, or have no common checks.
ESTIMATORS = """
    Binarizer FeatureUnion GaussianNB GridSearchCV KernelCenterer LinearDiscriminantAnalysis LogisticRegression
    MinMaxScaler Normalizer Nystroem PCA PoissonRegressor PolynomialFeatures RandomizedSearchCV Ridge RidgeCV
    RidgeClassifierCV StandardScaler gaussian_mixture label_encoder ridge_classifier temperature_scaling
"""


@pytest.mark.slow
def test_its_estimators_and_metrics_pass_their_checks(full_device):
    printed = run_python("""
        import sys
        from tests.support import scikit_learn
        sys.exit(scikit_learn.main("--sample", "-rpX"))
    """)
    passed = re.findall(r"^(?:PASSED|XPASS) (.*)", printed, re.MULTILINE)
    assert not re.search(r"\d+ (skipped|xfailed)", printed)
    assert [name for name in ESTIMATORS.split() if not re.search(rf"(\[|test_){name}[(_]", " ".join(passed))] == []
    assert sum("metrics/" in x for x in passed) > 100
