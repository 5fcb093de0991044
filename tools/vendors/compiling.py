"""Run the samples on the first device, and print a line of JSON for each pipeline. Each target starts this anew."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import re
import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any
from unittest.mock import Mock, patch

import krnl
from krnl._launch.pipelines import Pipelines
from krnl._launch.probes import arithmetic, ballot, matrix, storage
from krnl._runtime.drivers import adapters, direct, vk
from krnl._runtime.staging import Staging

from . import samples

_STATISTICS = "VK_KHR_pipeline_executable_properties"
# What each driver calls the values that did not fit its registers. Adreno counts all stores to private memory.
_SPILLS = re.compile(r"Spilled VGPRs|Spills|Spills to memory|STP Count", re.IGNORECASE)


def _spills(driver: direct.DirectDriver, pipeline: Any) -> int:
    name = "vkGetPipelineExecutableStatisticsKHR"
    function = vk.ffi.cast(f"PFN_{name}", vk.lib.vkGetDeviceProcAddr(driver.device, name.encode()))
    request = vk.ffi.new(
        "VkPipelineExecutableInfoKHR *",
        {"sType": vk.lib.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, "pipeline": pipeline},
    )
    kind = vk.lib.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR
    found = vk.listing(
        "PipelineExecutableStatisticKHR", lambda *out: function(driver.device, request, *out), sType=kind
    )
    return sum(x.value.u64 for x in found if _SPILLS.fullmatch(vk.text(x.name)))


@contextlib.contextmanager
def _trusting() -> Iterator[None]:
    """No kernel runs, so give zeros for all results, and take each probe as passed."""
    download, probed = Staging.download, arithmetic.probed

    def zeros(staging: Staging, memory: Any, start: int, target: Any, *more: Any) -> None:
        download(staging, memory, start, target, *more)
        target.fill(0)

    def with_shortcuts(*arguments: Any) -> Any:
        found = probed(*arguments)
        return dataclasses.replace(found, fused_fma=True, exact_half_packing=True, float64_subnormals=found.float64)

    def passed(trial: Any) -> Any:
        return lambda *arguments: trial(*arguments) or True

    with (
        patch.object(Staging, "download", zeros),
        patch.object(arithmetic, "probed", with_shortcuts),
        patch.object(matrix, "gives_right_results", passed(matrix.gives_right_results)),
        patch.object(storage, "gives_right_results", passed(storage.gives_right_results)),
        patch.object(ballot, "gives_right_results", lambda *_: True),
    ):
        yield


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Print each new pipeline. A failure is seen here even if a slower kernel then takes its place."""
    get, create = Pipelines.get, direct.DirectDriver.create_pipeline
    struct, extensions = vk.struct, adapters.Adapter.extensions
    measured: dict[str, float] = {}

    def keeping_statistics(name: str, **fields: Any) -> Any:
        if name == "ComputePipelineCreateInfo":
            fields["flags"] = vk.lib.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR
        return struct(name, **fields)

    def timed(driver: direct.DirectDriver, *arguments: Any) -> Any:
        start = time.process_time()
        made = create(driver, *arguments)
        measured.update(seconds=time.process_time() - start, spills=_spills(driver, made.handle))
        return made

    def reported(pipelines: Pipelines, spec: Any, *arguments: Any) -> Any:
        measured.clear()
        try:
            made = get(pipelines, spec, *arguments)
        except krnl.CompileError as error:
            _say(kernel=spec.name, template=spec.template, failure=str(error))
            raise
        if measured:
            _say(kernel=spec.name, template=spec.template, **measured)
        return made

    with (
        patch.object(Pipelines, "get", reported),
        patch.object(direct.DirectDriver, "create_pipeline", timed),
        patch.object(vk, "struct", keeping_statistics),
        patch.object(adapters.Adapter, "extensions", lambda *x: [*extensions(*x), _STATISTICS]),
        patch.object(direct, "PipelineCache", lambda *_: Mock(handle=vk.NULL)),  # Each run compiles anew.
    ):
        yield


def _say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def main(pattern: str, *more: str) -> None:
    warnings.filterwarnings("ignore", "krnl computes f64 in software")
    with _trusting(), _reporting(), contextlib.closing(krnl.Device(0, "direct", "full")) as opened, opened:
        _say(device=opened.name)
        for name, sample in (samples.of_every_kind() | (samples.of_every_op() if more else {})).items():
            if re.search(pattern, name):
                _say(sample=name)
                with contextlib.suppress(krnl.CompileError, krnl.linalg.LinAlgError):
                    sample()
                    opened.synchronize()


if __name__ == "__main__":
    main(*sys.argv[1:])
