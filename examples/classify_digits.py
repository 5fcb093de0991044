"""Classify handwritten digits with a scikit-learn pipeline that runs on krnl's device.

    pip install scikit-learn
    python examples/classify_digits.py

The pipeline is scikit-learn's own, unchanged. It computes wherever its input is, so it is fitted once to krnl's arrays
and once to NumPy's.
"""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads this when it is imported.

import numpy as np
import sklearn
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import krnl


def classify(images: krnl.Array | np.ndarray, digits: krnl.Array | np.ndarray) -> None:
    train_images, test_images, train_digits, test_digits = train_test_split(images, digits, random_state=0)
    pipeline = make_pipeline(MinMaxScaler(), PCA(30, svd_solver="covariance_eigh"), LinearDiscriminantAnalysis())
    predicted = pipeline.fit(train_images, train_digits).predict(test_images)
    kind = type(predicted)
    print(f"{kind.__module__}.{kind.__name__}: accuracy {accuracy_score(test_digits, predicted):.3f}")


def main() -> None:
    sklearn.set_config(array_api_dispatch=True)
    images, digits = load_digits(return_X_y=True)
    images = images.astype(np.float32)
    classify(krnl.asarray(images), krnl.asarray(digits))
    classify(images, digits)


if __name__ == "__main__":
    main()
