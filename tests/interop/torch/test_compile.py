"""torch.compile(backend="krnl") gives what the CPU does, in fewer dispatches."""

import copy
import gc

import pytest

import krnl

pytestmark = pytest.mark.slow


def compiled(torch, function, **options):
    return torch.compile(function, backend="krnl", fullgraph=True, **options)


def dispatches(call):
    before = krnl.default_device().stats.dispatches
    call()
    return krnl.default_device().stats.dispatches - before


@pytest.fixture
def replays(monkeypatch):
    calls, replay = [], krnl.Graph.replay
    monkeypatch.setattr(krnl.Graph, "replay", lambda graph: (calls.append(None), replay(graph)))
    return calls


def test_both_directions_are_one_kernel(torch, device):
    def formula(x):
        return (x.sin() * x + 1).tanh() * 3

    host = torch.randn(5, 7, requires_grad=True)
    x, pull, function = host.detach().to("krnl").requires_grad_(), torch.ones(5, 7).to("krnl"), compiled(torch, formula)
    results = []
    assert dispatches(lambda: results.append(function(x))) == 1
    assert dispatches(lambda: results.extend(torch.autograd.grad(results[0], x, pull))) == 1
    torch.testing.assert_close([x.cpu() for x in results], [y := formula(host), *torch.autograd.grad(y.sum(), host)])


def test_strides_aliases_and_writes_are_kept_as_shapes_change(torch):
    def function(x, total):
        total[1:].add_(x.sum())
        y = x.T * 2
        windows = y.unfold(0, 2, 1).sum(-1)  # It has no entry, and parts two stages.
        return (
            y,
            y[1],
            x[:, 1:],
            x.clone(),
            x.T * 2,
            windows + torch.arange(len(x), device=x.device),
            x.view(-1) / len(x),
        )

    ours = compiled(torch, function)
    for shape in [(3, 4), (5, 3), (7, 6), (7, 6), (0, 3)]:
        host = torch.randn(shape), torch.zeros(3)
        given = [x.to("krnl") for x in host]
        actual, expected = ours(*given), function(*host)
        for results in (actual, expected):
            results[0].add_(1)
            results[2].mul_(2)
        assert not host[0].numel() or [x.stride() for x in actual] == [x.stride() for x in expected]
        torch.testing.assert_close([x.cpu() for x in (*actual, *given)], [*expected, *host])


@pytest.mark.filterwarnings("error:Dynamo")  # It would warn on entering the kernels.
def test_masks_and_tensors_of_the_cpu(torch):
    def function(x, scale):
        y = x * scale
        y[y < 0] = 5
        return y[y > 1].sum() + 1, y.cpu() + 1

    x, scale = torch.randn(9), torch.tensor(2.0)
    actual = torch.compile(function, backend="krnl")(x.to("krnl"), scale)
    assert [each.device.type for each in actual] == ["krnl", "cpu"]
    torch.testing.assert_close(actual, function(x, scale), check_device=False)


def test_a_replay_sees_new_inputs_and_weights_and_checks_indices(torch, replays):
    nn, before = torch.nn, torch.krnl.memory_allocated()
    host = nn.Sequential(nn.Embedding(1000, 8), *(nn.Linear(8, 8) for _ in range(8))).requires_grad_(False)
    model = copy.deepcopy(host).to("krnl")
    function, actual, expected = compiled(torch, model), [], []
    for step in range(7):
        indices = torch.randint(1000, (5,))
        for each in (host, model):
            each[-1].bias += 1
            if step == 4:
                each[-2].weight.data = each[-2].weight * 2
        actual.append(function(indices.to("krnl")))
        expected.append(host(indices))
    torch.testing.assert_close([x.cpu() for x in actual], expected)
    for wrong in (1000, -1):
        with pytest.raises(IndexError, match="out of range"):
            function(torch.tensor([0, 1, wrong, 2, 3]).to("krnl"))
    assert len(replays) == 6

    del model, function, each
    gc.collect()
    assert torch.krnl.memory_allocated() - before < 1000 * 8 * 4


def test_training_replays_both_graphs_and_overwrites_nothing_that_is_kept(torch, replays):
    nn, batches = torch.nn, torch.randn(10, 4, 8)
    start = nn.Sequential(*(layer for _ in range(6) for layer in (nn.Linear(8, 8), nn.Tanh())))

    def train(place):
        model, kept = copy.deepcopy(start).to(place), []
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        forward = compiled(torch, model) if place == "krnl" else model
        for step, x in enumerate(batches):
            optimizer.zero_grad()
            kept.append(y := forward(x.to(place)))
            if step == 8:  # What the first call has saved is still needed.
                y = y * forward(-x.to(place))
            y.square().sum().backward()
            optimizer.step()
            if step == 5:
                kept.append(model[0].weight.grad)
                assert place == "cpu" or len(replays) >= 7
        return kept, list(model.parameters())

    torch.testing.assert_close(train("krnl"), train("cpu"), check_device=False)


def test_replayed_draws_are_new_and_seeded(torch, replays):
    def dropped(x):
        for _ in range(6):
            x = x @ torch.eye(32, device=x.device)
        return torch.nn.functional.dropout(x, 0.5)

    function, x = compiled(torch, dropped), torch.ones(4, 32, device="krnl")
    torch.manual_seed(1)
    draws = [function(x).tolist() for _ in range(4)]
    torch.manual_seed(1)
    assert function(x).tolist() == draws[0]
    assert len(set(map(str, draws))) == 4
    assert {value for row in draws[3] for value in row} == {0, 2}
    assert replays


def test_a_model_on_the_cpu_gets_a_warning(torch):
    model, x = torch.nn.Linear(2, 2), torch.ones(2)
    with pytest.warns(UserWarning, match="runs there uncompiled"):
        torch.testing.assert_close(compiled(torch, lambda x: model(x))(x), model(x))


def test_a_checkpoint_keeps_its_dropout(torch):
    from torch.utils.checkpoint import checkpoint

    def function(x):
        return checkpoint(lambda x: torch.nn.functional.dropout(x, 0.5) * x, x, use_reentrant=False)

    x = torch.ones(99, device="krnl", requires_grad=True)
    for each in (function, compiled(torch, function)):
        y = each(x)
        assert set(y.tolist()) == {0, 2}
        assert torch.equal(*torch.autograd.grad(y.sum(), x), 2 * y)
