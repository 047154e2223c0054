"""The `embedding.*` config keys."""

from dataclasses import dataclass

from stylescope.runtime.options import setting

PRECISIONS = ("auto", "float32", "bfloat16", "float16")


@dataclass
class EmbeddingOptions:
    """Settings for all models of a run. See docs/models.md."""

    precision: str = setting("auto", "the number type that local models compute in", choices=PRECISIONS)
    batch_tokens: int | None = setting(None, "tokens in a local model's batch; null suits the device", ge=1)
    trust_remote_code: bool = setting(False, "whether a model may run code from its own repository")
    retries: int = setting(5, "further tries of a request to a hosted model", ge=0)
    timeout: float = setting(120.0, "seconds to wait for a hosted model's answer", gt=0)
    reembed_tokens: int = setting(
        100_000, "the most tokens to send again when a hosted model's version has changed", ge=0
    )
