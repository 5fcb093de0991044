"""xarray on Arrays. The same call on ndarrays is the reference."""

import numpy as np
import pytest
import xarray as xr

import krnl

HOST = np.random.default_rng(0).uniform(1, 2, (6, 4)).astype(np.float32)
HOST[1, 2] = np.nan


def calls(text):
    return [call.strip() for line in text.strip().splitlines() for call in line.split(";")]


def evaluated(expression, convert):
    coordinates = {"t": 2 * np.arange(6), "x": [30, 10, 20, 40], "group": ("t", [0, 1, 0, 2, 1, 0])}
    a = xr.DataArray(convert(HOST.copy()), coordinates, ("t", "x"))
    w = xr.DataArray(convert(np.float32([1, 2, 0, 3])), dims="x")
    return eval(expression, {"xr": xr, "a": a, "w": w})


COMMON = calls("""
    a.std("t", ddof=1); a.rolling(t=3).mean(); a.shift(t=2); a.groupby("group").mean(); a.dot(w)
""")
OTHERS = calls("""
    a.std(); a.var("x", skipna=False); a.sum("t", min_count=6); a.count("t"); a.cumsum("t"); a.diff("t"); a.roll(t=1)
    a.rolling(t=3, center=True, min_periods=1).std(); a.rolling(t=2, x=2).max(); a.rolling(t=3).construct("k", stride=2)
    a.groupby("group") - a.groupby("group").max(); a.coarsen(t=4, boundary="pad").mean(); a.pad(x=2, mode="reflect")
    a.median("t"); a.median("x", skipna=False); a.quantile([0.25, 0.5], "t"); a.quantile(0.5, "x", skipna=False)
    a.sortby("x"); a.isel(t=[4, 0], x=[1, 2]); a.sel(x=[10, 20]); a.reindex(t=[0, 1, 2]); a + a[1:]; w.isin([1, 3])
    a.where(a > 1.5); a.fillna(0); a.stack(z=("t", "x")).unstack(); xr.concat([a, a], "t"); a.differentiate("t")
    a.cumulative_integrate("t"); xr.corr(a, a.shift(t=1), "t")
""")
# xarray reads a check or an index from the device for these.
WAITING = calls("""
    a.argmax("t"); a.idxmin("t"); a.weighted(w).mean("x"); a.sortby(w); a.dropna("t"); a.where(a > 1.9, drop=True)
""")


@pytest.mark.parametrize("expression", [*COMMON, *(pytest.param(x, marks=pytest.mark.slow) for x in OTHERS + WAITING)])
def test_the_data_stays_on_the_device(full_device, downloads, expression):
    got = evaluated(expression, krnl.asarray)
    assert max(downloads, default=0) <= (
        8 * len(HOST) if expression in WAITING else 0
    )  # At most an index for each row.
    wanted = evaluated(expression, np.asarray)
    assert type(got.data) is krnl.Array
    assert got.dtype == wanted.dtype
    xr.testing.assert_allclose(got.as_numpy(), wanted, rtol=1e-5, atol=1e-6)
