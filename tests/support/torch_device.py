"""Comparing the krnl device of PyTorch with its CPU."""


def assert_as_on_the_cpu(torch, function, **tolerances):
    for actual, expected in zip(function("krnl"), function("cpu"), strict=True):
        assert actual.device.type == "krnl"
        torch.testing.assert_close(actual.cpu(), expected, equal_nan=True, **tolerances)
