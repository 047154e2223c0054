"""The choice of Apple's GPU for models, with the CPU standing in for it."""

import platform

import pytest
import torch

from stylescope_kernels import apple, selection


@pytest.mark.parametrize(
    ("flaw", "fault"),
    [
        (0.0, None),
        (0.1, "its numbers differ from the CPU's"),
        (torch.nan, "its numbers differ from the CPU's"),
    ],
)
def test_the_gpu_is_trusted_only_if_it_agrees_with_the_cpu(monkeypatch, flaw, fault):
    moves = []

    def move(model, device):
        moves.append(device)
        model[2].bias.data[0] += flaw

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.nn.Module, "to", move)
    assert apple.mps_fault() == fault
    assert moves == (["mps", "cpu"] if fault else ["mps"])


@pytest.mark.parametrize(
    ("backend", "fault", "device"), [("auto", None, "mps"), ("auto", "wrong", "cpu"), ("cpu", None, "cpu")]
)
def test_on_apple_silicon_only_the_models_go_to_the_gpu(monkeypatch, backend, fault, device):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    monkeypatch.setattr(selection, "find_card", lambda: None)
    monkeypatch.setattr(selection, "device_fault", lambda *_: fault)
    warnings = []
    chosen = selection.select_backend(backend, warnings.append)
    assert (chosen.name, chosen.torch_device, bool(warnings)) == ("cpu", device, bool(fault))
