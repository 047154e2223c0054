"""Every `.cu` file compiles with NVRTC, the compiler that CuPy uses. No GPU is needed."""

import ctypes
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import stylescope_kernels
from stylescope_kernels import spectral
from stylescope_kernels.correlation import pair_correlations
from stylescope_kernels.delta import delta_distances
from stylescope_kernels.dispersion import centroid_distances
from stylescope_kernels.gpu import compile_options, source
from stylescope_kernels.kmeans import kmeans
from stylescope_kernels.layout_cuda import layout_constants
from stylescope_kernels.projection import project


@pytest.fixture(scope="module")
def nvrtc():
    libraries = sorted(Path(sysconfig.get_path("purelib")).glob("nvidia/*/lib/libnvrtc.so.*"))
    if not libraries:
        pytest.skip("needs NVRTC: pip install nvidia-cuda-nvrtc")
    for builtins in libraries[-1].parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(libraries[-1]))


def complaints(nvrtc, code, options):
    """The compiler's log if it fails to make machine code for an old and a new GPU, or has a warning."""
    for architecture in ("sm_75", "sm_90"):
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        assert (
            nvrtc.nvrtcCreateProgram(ctypes.byref(program), code.encode(), b"kernel.cu", 0, None, None) == 0
        )
        flags = [flag.encode() for flag in (*options, f"--gpu-architecture={architecture}")]
        status = nvrtc.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags))
        nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetProgramLog(program, log)
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        if status or log.value:
            return f"status {status}: {log.value.decode()}"
    return ""


def test_every_source_compiles_as_its_launcher_asks(nvrtc, emulated, monkeypatch):
    monkeypatch.setattr(spectral, "SHARED_FROM", 0)
    backend, points = emulated(), np.random.default_rng(0).normal(size=(20, 4))
    spectral.leading_eigenvectors(csr_array(np.ones((130, 130))), [2], backend=backend)
    project([points], [2], [0], backend=backend)
    kmeans(points[None], 2, backend=backend)
    centroid_distances(points[None], np.zeros(20), backend=backend)
    pair_correlations(points.T, points.T, 10, backend=backend)
    delta_distances(points, "cosine", backend=backend)
    modules = {*backend.gpu._modules, ("layout", compile_options(layout_constants(10)))}
    assert {stem for stem, _ in modules} == {
        file.stem for file in Path(*stylescope_kernels.__path__).glob("*.cu")
    }
    for stem, options in modules:
        assert not complaints(nvrtc, source(stem), options), stem


def test_a_broken_source_is_caught(nvrtc):
    assert "undefined" in complaints(nvrtc, "__global__ void f() { missing(); }", ())
