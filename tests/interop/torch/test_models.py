"""Whole models give the CPU's results, and train along its loss curve."""

import copy

import pytest

pytestmark = pytest.mark.slow


def assert_as_on_the_cpu(torch, model, inputs, output):
    with torch.no_grad():
        expected = model(**inputs)[output]
        inputs = {name: x.to("krnl") for name, x in inputs.items()}
        for each in (model.to("krnl"), torch.compile(model, backend="krnl", fullgraph=True)):
            actual = each(**inputs)[output]
            assert actual.device.type == "krnl"
            torch.testing.assert_close(actual.cpu(), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.toolchain
def test_minilm(torch):
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    batch = AutoTokenizer.from_pretrained(name)(["A cat sleeps on the sofa.", "Yes"], padding=True, return_tensors="pt")
    assert_as_on_the_cpu(torch, AutoModel.from_pretrained(name), batch, "last_hidden_state")


@pytest.mark.toolchain
def test_resnet_50(torch):
    from transformers import AutoModelForImageClassification

    model = AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    assert_as_on_the_cpu(torch, model, {"pixel_values": torch.randn(1, 3, 32, 32)}, "logits")


@pytest.mark.toolchain
def test_distilgpt2_generates(torch):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "distilbert/distilgpt2"
    model = AutoModelForCausalLM.from_pretrained(name)
    prompt = AutoTokenizer.from_pretrained(name)("The capital of France is", return_tensors="pt")
    options = {"max_new_tokens": 4, "do_sample": False, "output_logits": True, "return_dict_in_generate": True}
    expected = model.generate(**prompt, **options)
    actual = model.to("krnl").generate(**prompt.to("krnl"), **options)
    assert actual.sequences.device.type == "krnl"
    assert actual.sequences.tolist() == expected.sequences.tolist()
    torch.testing.assert_close(actual.logits, expected.logits, rtol=1e-4, atol=1e-4, check_device=False)


def test_a_cnn_trains_in_flat_memory(torch):
    nn = torch.nn
    first = nn.Conv2d(2, 6, 3, padding=1), nn.BatchNorm2d(6), nn.ReLU(inplace=True), nn.MaxPool2d(2)
    start = nn.Sequential(*first, nn.Conv2d(6, 8, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3))
    labels = torch.randint(3, (15, 10))
    images = torch.randn(15, 10, 2, 9, 11) + torch.tensor([[2.0, 0], [0, 2], [-2, -2]])[labels, :, None, None]

    def train(place, compiled=False):
        model = copy.deepcopy(start).to(place)
        optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
        forward, losses, memory = torch.compile(model, backend="krnl") if compiled else model, [], []
        for x, y in zip(images, labels, strict=True):
            optimizer.zero_grad()
            (loss := nn.functional.cross_entropy(forward(x.to(place)), y.to(place))).backward()
            optimizer.step()
            losses.append(loss.item())
            memory.append(torch.krnl.memory_allocated())
        assert memory[-1] <= memory[4]
        return losses, model.state_dict()

    expected = train("cpu")
    assert expected[0][-1] < 0.7 * expected[0][0]
    for compiled in (False, True):
        torch.testing.assert_close(train("krnl", compiled), expected, rtol=1e-3, atol=1e-4, check_device=False)
