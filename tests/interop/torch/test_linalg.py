"""torch.linalg on the krnl device. `python -m tools.opinfo` has PyTorch's own samples."""

import pytest

from tests.support.torch_device import assert_as_on_the_cpu

pytestmark = pytest.mark.slow


def normal(torch, device, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).to(device)


@pytest.mark.parametrize("shape", [(2, 7, 7), (9, 4), (4, 9), (0, 3, 3), (2, 0, 0)])
def test_pivots_are_those_of_lapack(torch, shape):
    def results(device):
        factors = torch.linalg.lu_factor(normal(torch, device, *shape))
        return *factors, *torch.lu_unpack(*factors)

    assert_as_on_the_cpu(torch, results)


@pytest.mark.parametrize("transposes", [False, True])
def test_values_and_gradients(torch, transposes):
    def results(device):
        leaf, b = normal(torch, device, 2, 7, 7).requires_grad_(), normal(torch, device, 7, 2)
        a, linalg = leaf.mT if transposes else leaf, torch.linalg
        factor = linalg.cholesky(a @ a.mT + torch.eye(7, device=device))
        spectra = linalg.eigvalsh(a + a.mT), linalg.svdvals(a), linalg.qr(a).R.abs()
        for x in (linalg.solve(a, b), linalg.inv(a), linalg.det(a), a.slogdet()[1], b.cholesky_solve(factor), *spectra):
            yield x / x.abs().max()
            (gradient,) = torch.autograd.grad(x.sum(), leaf)
            yield gradient / gradient.abs().max()

    assert_as_on_the_cpu(torch, results, rtol=0, atol=1e-4)


def test_calls_that_repeat_or_are_compiled(torch):
    def function(a, b):
        return torch.linalg.solve(a, b).sum() + a.slogdet()[1].sum() + torch.linalg.eigvalsh(a + a.mT)[..., 0].sum()

    def results(device):
        compiled = torch.compile(function, backend="krnl") if device == "krnl" else function
        for shift, run in enumerate([function] * 3 + [compiled] * 2):
            a = (normal(torch, device, 2, 7, 7) + (shift + 4) * torch.eye(7, device=device).flip(0)).requires_grad_()
            yield (loss := run(a, normal(torch, device, 7, 2)))
            yield from torch.autograd.grad(loss, a)

    assert_as_on_the_cpu(torch, results, rtol=1e-4, atol=1e-4)


def test_failures(torch):
    a = torch.diag_embed(torch.tensor([[1.0, 2, 3], [1, 0, 1]])).to("krnl")
    assert torch.linalg.cholesky_ex(a).info.tolist() == torch.linalg.inv_ex(a).info.tolist() == [0, 2]
    for mistake in (torch.linalg.cholesky, torch.linalg.inv, lambda a: torch.linalg.solve(a, a)):
        with pytest.raises(torch.linalg.LinAlgError, match="element 1"):
            mistake(a)
    with pytest.raises(torch.linalg.LinAlgError, match="not finite"):
        torch.linalg.eigh(a / 0)
    with pytest.raises(RuntimeError, match="float32 or float64"):
        torch.linalg.inv(a.long())
