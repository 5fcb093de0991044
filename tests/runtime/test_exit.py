"""Exit handlers find the device working, whenever they were registered, and the exit is clean."""

import numpy as np
import pytest

from tests.support import ROOT, VALIDATION, run_python
from tests.support.devices import DRIVERS

pytestmark = pytest.mark.device
LAYERS = [pytest.param({}, id="plain"), pytest.param(VALIDATION, id="validated", marks=pytest.mark.toolchain)]
EARLY_HANDLER = """
    import atexit, os

    @atexit.register
    def checkpoint():
        graph.replay()
        with krnl.capture() as another:
            krnl.add(x, 10, out=x)
        graph.replay()
        another.replay()
        krnl.save(os.environ["CHECKPOINT"], x)
        print((own * 2).tolist(), krnl.ones(1, "i32", krnl.Device()).tolist())
        graph.replay()

    import krnl
    x, own = krnl.zeros(3, "i32"), krnl.ones(2, "i32", krnl.Device(profile="minimal"))
    with krnl.capture() as graph:
        x += 1
"""
FIRST_USE = """
    import atexit, os

    @atexit.register
    def checkpoint():
        global x
        import krnl
        x = krnl.fuse(lambda x: x * 3 + 20)(krnl.asarray(bytearray([1]) * (9 << 20), "i32"))
        krnl.save(os.environ["CHECKPOINT"], x[-3:])
        x += 1
"""
HANDLERS = pytest.mark.parametrize(
    ("code", "printed"), [(EARLY_HANDLER, "[2, 2] [1]\n"), (FIRST_USE, "")], ids=["early", "first"]
)


@pytest.mark.slow
@pytest.mark.parametrize("layers", LAYERS)
@pytest.mark.parametrize("driver", DRIVERS)
@HANDLERS
def test_a_handler_saves_a_checkpoint(tmp_path, code, printed, driver, layers):
    path = tmp_path / "x.npy"
    assert run_python(code, environment={"KRNL_DRIVER": driver, "CHECKPOINT": str(path), **layers}) == printed
    assert np.load(path).tolist() == [23] * 3


@pytest.mark.toolchain
@HANDLERS
def test_so_it_does_on_a_stock_kompute(tmp_path, code, printed):
    environment = {"KRNL_DRIVER": "kompute", "PYTHONPATH": str(ROOT / "build" / "stock-kompute")}
    assert run_python(code, environment={**environment, "CHECKPOINT": str(tmp_path / "x.npy")}) == printed
    assert np.load(tmp_path / "x.npy").tolist() == [23] * 3


@pytest.mark.slow
@pytest.mark.parametrize("opening", ["watch()", "atexit.register(watch)"])
def test_devices_are_closed_after_the_handlers_and_before_python_is_dismantled(opening):
    code = f"""
        import atexit, sys
        atexit.register(print, "handler")

        def watch():
            global device
            import krnl
            device = krnl.Device()
            driver = device._engine.driver
            driver.close = lambda close=driver.close: (close(), print("closed", sys.is_finalizing()))

        {opening}
    """
    assert run_python(code) == "handler\nclosed False\n"
