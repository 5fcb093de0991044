"""Tensors on the krnl device behave as those on the CPU do."""

import contextlib
import copy
import doctest
import io
import itertools
import pickle
import warnings

import pytest

import krnl
from tests.support.torch_device import assert_as_on_the_cpu

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["float32", "float16", "bfloat16", "float64", "int64", "uint8", "bool"])
def test_values_and_strides_survive_the_trip(torch, name):
    x = torch.arange(15).reshape(3, 5).to(getattr(torch, name))
    for each in (x, x.T, x[1, 2], x[:0]):
        torch.testing.assert_close(each.to("krnl").to("cpu", non_blocking=True), each, check_stride=each.numel() > 0)
    assert repr(x.to("krnl")).split("]]")[0] == repr(x).split("]]")[0]


def test_views_alias_their_base(torch, device):
    def writes(place):
        x = torch.arange(24.0, device=place).reshape(2, 3, 4)
        x[0].T[1:3].mul_(-2)
        x.diagonal(0, 1, 2).zero_()
        x.view(torch.int32)[1, 2, 3] = 0
        x[x > 20] = 5
        torch.add(x[0, 0], x[1, 1], alpha=3, out=x[1, 0])
        fresh = x.flip(0).sum(()), x.flip(()).add_(1), x.max(1)[0].zero_()
        return x, x.unfold(2, 2, 1), (x.mT + 1).mT.view(-1), x.clone().resize_(5, 5).flatten()[:24], *fresh

    assert_as_on_the_cpu(torch, writes)


def test_promotion(torch):
    def results(device):
        dtypes = (torch.bool, torch.uint8, torch.int64, torch.float16, torch.float32)
        for first, second in itertools.product(dtypes, repeat=2):
            x, y = torch.ones(2, dtype=first, device=device), torch.ones((), dtype=second, device=device)
            yield x + y
            yield x + y[None]
        small, half = torch.tensor([1, 200], dtype=torch.uint8, device=device), torch.full((2,), 0.01).half().to(device)
        yield from (small + -2, small / 3, small * 0.5, small > 300, small.sum(), half * 1e5, half * torch.tensor(2.0))

    assert_as_on_the_cpu(torch, results)


def test_a_number_to_store_must_fit_the_dtype(torch):
    calls = [
        lambda x, n: x.clamp(0, n),
        lambda x, n: x.clamp_min(n),
        lambda x, n: x.clone().clamp_max_(n),
        lambda x, n: x.clone().fill_(n),
        lambda x, n: x.masked_fill(x > 1, n),
        lambda x, n: x.index_fill(0, x[:1].long(), n),
        lambda x, n: x.scatter(0, x[:1].long(), n),
        lambda x, n: torch.where(x > 1, x, n),
        lambda x, n: torch.constant_pad_nd(x, (1, 0), n),
    ]
    for dtype, fit, misfit in ((torch.uint8, 255, 256), (torch.uint8, -255, -256), (torch.int8, -128, -129)):
        x = torch.tensor([1, 100], dtype=dtype)
        for call in calls:
            torch.testing.assert_close(call(x.to("krnl"), fit).cpu(), call(x, fit))
            for device in ("cpu", "krnl"):
                with pytest.raises(RuntimeError, match="without overflow"):
                    call(x.to(device), misfit)


def test_functions_of_floats_neither_overflow_early_nor_truncate(torch):
    x, n = torch.tensor([1e-30, 1e30], device="krnl"), torch.tensor([180, -180], device="krnl")
    torch.testing.assert_close(
        torch.ldexp(x, n).cpu(), (x.cpu().double() * 2 ** n.cpu().double()).float(), rtol=0, atol=0
    )
    for function in (torch.nn.functional.gelu, torch.nn.functional.elu, torch.nn.functional.softplus):
        torch.testing.assert_close(function(n // 90).cpu(), function(n.cpu() / 90))
    with pytest.raises(RuntimeError, match="floating point"):
        n.logcumsumexp(0)


def test_nan_sorts_as_the_largest(torch):
    def results(device):
        x = torch.tensor([1, torch.nan, -0.0, -3, torch.inf, 0.0, 1], device=device)
        return *x.sort(descending=True, stable=True), *x.topk(2), x.median(), x.nanmedian(), x.sign()

    assert_as_on_the_cpu(torch, results)


def test_mistakes_raise(torch):
    x = torch.ones(2, 3, device="krnl")
    for error, message, mistake in [
        (RuntimeError, "same device", lambda: x + torch.ones(3)),
        (RuntimeError, "broadcast", lambda: x + x.T),
        (RuntimeError, "multiplied", lambda: x @ x),
        (RuntimeError, "same dtype", lambda: x @ x.T.double()),
        (RuntimeError, "can't be cast", lambda: x.long().mul_(0.5)),
        (RuntimeError, "single memory location", lambda: x[0].expand(2, 3).add_(1)),
        (RuntimeError, "krnl:1", lambda: x.to("krnl:1")),
        (IndexError, "out of range", lambda: torch.embedding(x, torch.tensor([-1], device="krnl"))),
        (NotImplementedError, "complex64", lambda: x.to(torch.complex64)),
        (NotImplementedError, "complex64", lambda: krnl.torch.to_tensor(krnl.ones(2, "c64"))),
        (ValueError, "is on cpu", lambda: krnl.torch.to_array(x.cpu())),
        (ValueError, "negative", lambda: krnl.torch.to_tensor(krnl.arange(3)[::-1])),
    ]:
        with pytest.raises(error, match=message):
            mistake()


def test_a_missing_op_runs_on_the_cpu_only_if_asked_and_warns_once(torch, monkeypatch):
    x = torch.tensor([0.5, 2.0], device="krnl")
    with pytest.raises(NotImplementedError, match="aten::special_airy_ai"):
        torch.special.airy_ai(x)
    monkeypatch.setenv("KRNL_TORCH_FALLBACK", "1")
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        assert_as_on_the_cpu(torch, lambda device: [torch.special.airy_ai(x.to(device)) for _ in range(2)])
    assert ["special_airy_ai" in str(each.message) for each in seen] == [True]


def test_copies_and_files_keep_tied_weights(torch):
    model = torch.nn.Sequential(torch.nn.Embedding(5, 3), torch.nn.Linear(3, 5))
    model[1].weight = model[0].weight
    expected, file = copy.deepcopy(model.state_dict()), io.BytesIO()
    torch.save(model.to("krnl").state_dict(), file)
    loaded = torch.load(io.BytesIO(file.getvalue()))
    for state in (
        loaded,
        copy.deepcopy(model).state_dict(),
        pickle.loads(pickle.dumps(model)).state_dict(),
        model.state_dict(),
    ):
        torch.testing.assert_close(state, expected, check_device=False)
        state["0.weight"].zero_()
        assert state["1.weight"].device.type == "krnl"
        assert not state["1.weight"].any()
    torch.testing.assert_close(torch.load(io.BytesIO(file.getvalue()), map_location="cpu"), expected)


def test_random_numbers_follow_the_seed(torch):
    def draws():
        x = torch.randn(2000, device="krnl")
        picks = torch.multinomial(torch.tensor([1.0, 0, 3], device="krnl"), 2000, replacement=True)
        return torch.stack([x, torch.nn.functional.dropout(torch.ones_like(x), 0.25), picks]).cpu()

    state, first, second = torch.krnl.get_rng_state(), draws(), draws()
    assert not torch.equal(first, second)
    torch.testing.assert_close(
        torch.var_mean(first, 1), (torch.tensor([1, 1 / 3, 0.75]), torch.tensor([0, 1, 1.5])), atol=0.1, rtol=0
    )
    for restart in (lambda: torch.manual_seed(0), lambda: torch.krnl.set_rng_state(state)):
        restart()
        assert torch.equal(draws(), first)


def test_scripts_for_any_accelerator(torch):
    x = torch.ones(1000, device=torch.accelerator.current_accelerator())
    torch.accelerator.synchronize()
    torch.accelerator.empty_cache()
    assert torch.accelerator.memory_allocated() >= x.nbytes
    assert torch.distributions.Beta(x, 3 * x).sample().mean().item() == pytest.approx(0.25, abs=0.03)
    with pytest.raises(RuntimeError, match="why"):
        torch._assert_async(x[0] < 0, "why")


def test_a_loader_may_pin_its_batches(torch):
    loader = torch.utils.data.DataLoader(torch.arange(4), 2, pin_memory=True)
    assert [batch.to("krnl", non_blocking=True).tolist() for batch in loader] == [[0, 1], [2, 3]]


@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
def test_recurrent_layers(torch, kind):
    layer, x = getattr(torch.nn, kind)(3, 4), torch.randn(2, 5, 3)

    def results(device):
        y = (model := copy.deepcopy(layer).to(device))(x.to(device))[0]
        return y, *torch.autograd.grad(y.sum(), list(model.parameters()))

    assert_as_on_the_cpu(torch, results)


def test_attention_with_shared_heads_and_a_mask(torch):
    given, mask = [torch.randn(2, heads, 3, 8) for heads in (4, 2, 2)], torch.rand(4, 3, 3) > 0.3

    def results(device):
        inputs = [x.to(device, copy=True).requires_grad_() for x in given]
        y = torch.nn.functional.scaled_dot_product_attention(*inputs, mask.to(device), enable_gqa=True)
        return y, *torch.autograd.grad(y.square().sum(), inputs)

    assert_as_on_the_cpu(torch, results)


def test_autocast(torch):
    x = torch.ones(2, 2, device="krnl", requires_grad=True)
    with torch.autocast("krnl", torch.bfloat16):
        total = (product := x @ x).sum()
    total.backward()
    assert (product.dtype, total.dtype, x.grad.tolist()) == (torch.bfloat16, torch.float32, [[4, 4], [4, 4]])


def transformer(torch):
    nn = torch.nn
    layer = nn.TransformerEncoderLayer(8, 2, 12, dropout=0, activation="gelu", batch_first=True, bias=False)
    model = nn.Sequential(nn.Embedding(11, 8), layer, nn.Linear(8, 11), nn.Flatten(0, 1))
    return model, torch.randint(11, (3, 5)), torch.randint(11, (15,))


def cnn(torch):
    nn = torch.nn
    layers = nn.Conv2d(2, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.MaxPool2d(2)
    model = nn.Sequential(*layers, nn.Conv2d(4, 3, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    return model, torch.randn(5, 2, 7, 6), torch.randint(3, (5,))


@pytest.mark.parametrize("build", [transformer, cnn])
def test_adam_follows_the_cpu_in_constant_memory(torch, build):
    original, x, labels = build(torch)
    used = []

    def trained(device):
        model = copy.deepcopy(original).to(device)
        optimizer, losses = torch.optim.Adam(model.parameters(), 0.02, foreach=True), []
        for _ in range(6):
            optimizer.zero_grad()
            (loss := torch.nn.functional.cross_entropy(model(x.to(device)), labels.to(device))).backward()
            optimizer.step()
            losses.append(loss.item())
            used.append(torch.krnl.memory_allocated())
        assert losses[-1] < losses[0]
        with torch.inference_mode():
            return torch.tensor(losses, device=device), model.eval()(x.to(device)), *model.buffers()

    assert_as_on_the_cpu(torch, trained, rtol=1e-3, atol=1e-4)
    assert used[5] <= used[1]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("AdamW", {"weight_decay": 0.1}),
        ("Adam", {"weight_decay": 0.1, "amsgrad": True, "maximize": True, "betas": (0.0, 0.5)}),
        ("SGD", {"weight_decay": 0.1, "momentum": 0.9, "nesterov": True}),
    ],
)
def test_fused_optimizers_and_a_scaler_that_skips_steps(torch, kind, options):
    start, grads = torch.randn(3, 5), torch.randn(7, 3, 5)
    grads[0, 1, 2], grads[4, 0, 0] = torch.inf, torch.nan

    def trained(device):
        weight, scaler = start.to(device, copy=True).requires_grad_(), torch.amp.GradScaler(device, growth_interval=2)
        optimizer = getattr(torch.optim, kind)([weight], 0.1, fused=device == "krnl", **options)
        for grad in grads:
            optimizer.zero_grad()
            scaler.scale((weight * grad.to(device)).sum()).backward()
            scaler.step(optimizer)
            scaler.update()
        return weight, weight.grad, torch.tensor(scaler.get_scale(), device=device)

    assert_as_on_the_cpu(torch, trained)


def test_a_call_that_repeats_sees_new_values_aliases_and_settings(torch, monkeypatch):
    from krnl._interop.torch import shortcuts

    given, functional = torch.randn(4, 2, 3, 4), torch.nn.functional
    taken, run = [], shortcuts._Known.run
    monkeypatch.setattr(shortcuts._Known, "run", lambda *x: (taken.append(None), run(*x))[1])

    def results(device):
        for step, (x, y) in enumerate(each.to(device, copy=True) for each in given):
            x, y, is_last = x.clone(), y.clone(), step == len(given) - 1
            yield from (x[x > 0], x.unique(), x.T + y.T, x[step % 2] * y[2], functional.layer_norm(x, [4], y[0]))
            yield x - (y if is_last else x)
            yield 1 / torch.full_like(x, -0.0 if is_last else 0.0)
            yield x.long() * (1.0 if is_last else 1)
            torch.set_default_dtype(torch.float64 if is_last else torch.float32)
            yield x.long() / 2
            torch.set_default_dtype(torch.float32)
            yield x.index_add_(0, torch.tensor([step % 3], device=device), y[:1]).clone()

    assert_as_on_the_cpu(torch, lambda device: list(results(device)))
    assert len(taken) > 20
    for place in (0, 1, 2, -1):
        with pytest.raises(IndexError, match="at least 0") if place < 0 else contextlib.nullcontext():
            torch.embedding(given[0, 0].to("krnl"), torch.tensor([place], device="krnl"))
    draws = [torch.rand(9, device="krnl").tolist() for _ in range(4)]
    torch.manual_seed(0)
    assert len(set(map(str, draws))) == 4
    assert torch.rand(9, device="krnl").tolist() == draws[0]


def test_every_entry_names_an_op_and_entries_can_be_fused(torch):
    from krnl._interop.torch import schemas
    from krnl._interop.torch.aten import TABLE

    assert [name for name in TABLE if schemas.named(name) is None] == []

    @krnl.fuse
    def layer(x, weight):
        y = TABLE["addmm"](weight[0], x, TABLE["t"](weight))
        y = TABLE["native_layer_norm"](TABLE["add.Tensor"](y, x, alpha=2), (4,), None, None, 1e-5)[0]
        return TABLE["_softmax"](TABLE["gelu"](y), -1, False)

    x, weight, functional = torch.randn(3, 4), torch.randn(4, 4), torch.nn.functional
    expected = functional.gelu(functional.layer_norm(weight[0] + x @ weight.T + 2 * x, [4])).softmax(-1)
    torch.testing.assert_close(krnl.torch.to_tensor(layer(krnl.asarray(x), krnl.asarray(weight))).cpu(), expected)


def test_the_examples_hold(torch):
    for name in krnl.torch.__all__:
        assert getattr(krnl.torch, name).__module__ == "krnl.torch"  # Which pickles record.
        text = getattr(krnl.torch, name).__doc__
        test = doctest.DocTestParser().get_doctest(text, {"krnl": krnl, "torch": torch}, name, None, 0)
        assert doctest.DocTestRunner(verbose=False).run(test)[:2] == (0, 3)


def test_a_storage_can_be_made_on_the_device(torch):
    sizes = [torch.UntypedStorage(*size, device="krnl").nbytes() for size in ([], [0], [12])]
    assert sizes == [0, 0, 12]
    storage = torch.UntypedStorage([1, 2, 3], device="krnl")
    assert (storage.device.type, storage.cpu().tolist()) == ("krnl", [1, 2, 3])
    assert (storage.new().device.type, storage.new().nbytes()) == ("krnl", 0)
    assert torch.UntypedStorage(3).device.type == "cpu"
