"""What `import krnl.torch` says where it cannot work."""

from tests.support import run_python


def test_pytorch_is_loaded_only_when_asked_for_and_must_be_recent():
    code = """
        import sys, types, krnl
        krnl.exp
        assert "torch" not in sys.modules
        for stand_in in (None, types.SimpleNamespace(__version__="2.9.1+cpu")):
            sys.modules["torch"] = stand_in
            try:
                import krnl.torch
            except ImportError as error:
                print(error)
    """
    absent, old = run_python(code).splitlines()
    assert "krnl-vulkan[torch]" in absent
    assert "2.11 or later, and this is 2.9.1" in old
