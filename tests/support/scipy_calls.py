"""A sample of SciPy's calls, each run on krnl's arrays and on NumPy's.

    SCIPY_ARRAY_API=1 python -m tests.support.scipy_calls [MODULE ...]

It prints a line for each call: "device", "host" if SciPy downloaded an array, or "fails" with the reason.
"""

import functools
import importlib
import sys
import warnings
from unittest import mock

import numpy as np
from scipy import cluster, signal

import krnl

_TEXTS = {
    "fft": """
        fft(z); ifft(z, 50, 0); fft2(z); ifft2(z, norm="ortho"); fftn(z, (3, 37)); ifftn(z); rfft(x); irfft(z, 79)
        rfft2(x); irfft2(z); rfftn(single); irfftn(z, (4, 9)); hfft(z); ihfft(single, norm="forward"); fft(x[:, ::-3])
        fftfreq(9, 0.1, xp=xp); rfftfreq(9, xp=xp); fftshift(z); ifftshift(x, 1); fht(p[0], 0.1, 0.5)
        ifht(p[0], 0.1, 0.5); dct(x); idst(x); dctn(x); hfft2(z); ihfftn(x)
    """,
    "stats": """
        describe(x, 1); gmean(p, 1); hmean(p, 1); pmean(p, 2.5, axis=1); gstd(p, 1); mode(counts, 1); moment(x, 3, 1)
        skew(x, 1); kurtosis(x, 1); kstat(x, 3, axis=1); kstatvar(x, axis=1); sem(x, 1); variation(p, 1); iqr(x, 1)
        tmean(x, (-1, 1), axis=1); tvar(x, (-1, 1), axis=1); tmin(x, -1, 1); tmax(x, 1, 1); tsem(x, (-1, 1), axis=1)
        trim_mean(x, 0.1, 1); median_abs_deviation(x, 1); quantile(x, 0.3, axis=1); rankdata(counts, axis=1)
        zscore(single, 1); gzscore(p, axis=1); zmap(x, y, 1); sigmaclip(u, 1.5, 1.5); lmoment(x, axis=1)
        entropy(p, p[::-1], axis=1); differential_entropy(x, axis=1); circmean(x, axis=1); circvar(x, axis=1)
        circstd(x, axis=1); directional_stats(x.T); boxcox_llf(0.5, p, axis=1); yeojohnson_llf(0.5, x, axis=1)
        false_discovery_control(p, axis=1); combine_pvalues(p, axis=1); pearsonr(x, y, axis=1)
        spearmanrho(x, y, axis=1); chatterjeexi(x, y, axis=1); ttest_1samp(x, 0.1, 1); ttest_ind(x, y, axis=1)
        skewtest(x, 1); kurtosistest(x, 1); normaltest(x, 1); jarque_bera(x, axis=1); chisquare(p, axis=1)
        power_divergence(p, axis=1, lambda_=0); bartlett(x, y, axis=1); levene(x, y, axis=1); fligner(x, y, axis=1)
        ttest_rel(x, y, 1); f_oneway(x, y, axis=1); alexandergovern(x, y, axis=1); kruskal(x, y, axis=1); mood(x, y, 1)
        friedmanchisquare(x, y, p, axis=1); mannwhitneyu(x, y, axis=1); wilcoxon(x, y, axis=1); ansari(x, y, axis=1)
        brunnermunzel(x, y, axis=1); epps_singleton_2samp(x, y, axis=1); cramervonmises_2samp(x, y, axis=1)
        bootstrap((u,), xp.mean, n_resamples=40, rng=1).confidence_interval
        permutation_test((u, v), mean_difference, n_resamples=40, rng=1); cramervonmises(p[0], xp.sqrt)
        zscore(z, 1); zscore(gaps, 1, nan_policy="omit"); skew(gaps, 1, nan_policy="omit")
    """,
    "signal": """
        fftconvolve(x, y[:2, :7]); fftconvolve(z, z, "same", 1); oaconvolve(u, v[:3]); convolve(u, v, method="fft")
        correlate(z[0], z[1], method="fft"); convolve(u, v[:5]); convolve2d(x, y[:2, :3]); hilbert(x); hilbert2(x)
        envelope(u); resample(x, 25, axis=1); resample(z[0], 64); resample_poly(u, 3, 2); upfirdn(v[:5], u, 2, 3)
        detrend(x); wiener(x); medfilt(u); savgol_coeffs(7, 2, xp=xp); savgol_filter(u, 7, 2); gauss_spline(u, 3)
        lfilter(b, a, x); filtfilt(b, a, u); lfilter_zi(b, a); sosfilt(sos, x); sosfilt_zi(sos); sosfiltfilt(sos, u)
        deconvolve(u[:8], a); vectorstrength(u, 0.7); freqz(b, a, 16); freqz_sos(sos, 16); freqs(b, a, p[0])
        freqz_zpk(z[0, :2], z[1, :3], 2.0, 16); firwin(11, p[0, :1]); firwin2(11, ramp, ramp); minimum_phase(b)
        butter(3, p[0, 0]); cheby1(3, 1, p[0, 0]); buttap(4, xp=xp); cheb2ap(4, 30, xp=xp); iirnotch(0.3, 20, xp=xp)
        bilinear_zpk(z[0, :2], z[1, :3], 2.0, 10); lp2hp(b, a); lp2bp_zpk(z[0, :2], z[1, :3], 2.0); normalize(b, 2 * a)
        zpk2tf(z[0, :2], z[1, :3], 2.0); tf2zpk(v[:3], a); sos2tf(sos); get_window("hann", 16, xp=xp)
        windows.kaiser(16, 5, xp=xp); windows.chebwin(16, 60, xp=xp); windows.tukey(16, xp=xp)
        windows.taylor(16, xp=xp); windows.lanczos(16, xp=xp); welch(u, nperseg=16); group_delay((b, a), 8)
    """,
    "special": """
        logsumexp(x, 1); logsumexp(x, 1, y, return_sign=True); logsumexp(z, 1); softmax(single, 1); log_softmax(x, 1)
        erf(x); erfc(x); erfinv(p); expit(x); logit(p); gammaln(p); digamma(p); multigammaln(p + 2, 3); ndtr(x)
        ndtri(p); log_ndtr(x); entr(p); rel_entr(p, p[::-1]); xlogy(x, p); xlog1py(x, p); gamma(p); gammainc(p, p)
        betainc(p, p, p); chdtrc(p, p); stdtr(p, x); i0(x); j1(x); sinc(x); zeta(p + 1, p); erf(z)
        softmax(z)
    """,
    "cluster": """
        vq.whiten(x.T); vq.vq(x.T, y.T[:3]); vq.kmeans(x.T, y.T[:3]); vq.kmeans2(x.T, x.T[:3], minit="matrix")
        vq.kmeans2(x.T, 3, minit="++", rng=1); vq.kmeans2(x.T, 2, rng=1); hierarchy.linkage(x.T, "ward")
        hierarchy.single(x.T); hierarchy.fcluster(tree, 3, "maxclust"); hierarchy.cophenet(tree)
        hierarchy.maxdists(tree); hierarchy.inconsistent(tree); hierarchy.leaves_list(tree)
        hierarchy.is_valid_linkage(tree); hierarchy.is_monotonic(tree); hierarchy.to_mlab_linkage(tree)
        hierarchy.is_isomorphic(counts[0], counts[0] + 1)
    """,
}
CALLS = {
    module: [call.strip() for line in text.strip().splitlines() for call in line.split(";")]
    for module, text in _TEXTS.items()
}


@functools.cache
def _inputs():
    rng = np.random.default_rng(0)
    (x, y), (b, a) = rng.standard_normal((2, 4, 40)), signal.butter(2, 0.3)
    arrays = {"x": x, "y": y, "z": x + 1j * y, "u": x[0], "v": y[0], "single": x.astype("f4"), "b": b, "a": a}
    arrays |= {"p": rng.uniform(0.05, 0.95, x.shape), "counts": rng.integers(1, 9, x.shape), "ramp": np.arange(3) / 2}
    arrays["gaps"] = np.where(x > 2, np.nan, x)
    return arrays | {"sos": signal.butter(4, 0.3, output="sos"), "tree": cluster.hierarchy.linkage(x.T)}


def _evaluated(module, call, xp):
    names = {name: xp.asarray(values, copy=True) for name, values in _inputs().items()}
    names |= {"xp": xp, "mean_difference": lambda a, b, axis: xp.mean(a, axis=axis) - xp.mean(b, axis=axis)}
    return list(_leaves(eval(call, vars(importlib.import_module(f"scipy.{module}")) | names)))


def _leaves(result):
    if isinstance(result, tuple | list):
        for part in result:
            yield from _leaves(part)
    elif hasattr(result, "__dict__") and not hasattr(result, "shape"):
        yield from _leaves([part for name, part in vars(result).items() if not name.startswith("_")])
    else:
        yield result


def outcome(module, call):
    """A result must have NumPy's shapes and dtypes, and be within 10,000 epsilons in f64 and 100 in f32."""
    wanted = _evaluated(module, call, np)
    assert any(np.isfinite(x).any() for x in wanted), f"{call} has nothing to compare"
    try:
        with mock.patch.object(krnl.Array, "__array__", autospec=True, side_effect=krnl.Array.__array__) as download:
            results = _evaluated(module, call, krnl.array_api)
        for got, right in zip(results, map(np.asarray, wanted), strict=True):
            bound = {"f": 100, "d": 10_000}.get(right.dtype.char.lower(), 0)
            bound = bound and bound * np.finfo(right.dtype).eps * np.nanmax(np.abs(right), initial=0)
            np.testing.assert_allclose(np.asarray(got), right, 0, bound, strict=True)
    except Exception as error:
        return f"fails: {type(error).__name__}: {' '.join(str(error).split())}"
    is_on_device = not download.called and any(isinstance(x, krnl.Array) for x in results)
    return "device" if is_on_device else "host"


def main(modules=()):
    warnings.simplefilter("ignore")
    for module in modules or CALLS:
        for call in CALLS[module]:
            print(module, call, outcome(module, call), sep="\t", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
