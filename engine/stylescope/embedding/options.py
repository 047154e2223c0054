"""The `embedding.*` config keys."""

from dataclasses import dataclass

from stylescope.runtime.errors import InputError, check_choice

PRECISIONS = ("auto", "float32", "bfloat16", "float16")


@dataclass
class EmbeddingOptions:
    """Settings for all models of a run. See docs/models.md."""

    precision: str = "auto"
    batch_tokens: int | None = None
    trust_remote_code: bool = False
    retries: int = 5
    timeout: float = 120.0


def check_options(options: EmbeddingOptions) -> None:
    check_choice("embedding.precision", options.precision, PRECISIONS)
    if options.batch_tokens is not None and options.batch_tokens < 1:
        raise InputError(f"embedding.batch_tokens={options.batch_tokens} must be at least 1, or null.")
    if options.retries < 0:
        raise InputError(f"embedding.retries={options.retries} must be 0 or more.")
    if not options.timeout > 0:
        raise InputError(f"embedding.timeout={options.timeout} must be a positive number of seconds.")
