"""Where each hosted API is, and which key may go to it."""

import os
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Vendor:
    base_url: str
    key_variables: tuple[str, ...]
    extra_body: dict[str, object] = field(default_factory=dict)


VENDORS = {
    "openai": Vendor("https://api.openai.com/v1", ("OPENAI_API_KEY",)),
    "mistral": Vendor("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
    "google": Vendor(
        "https://generativelanguage.googleapis.com/v1beta/openai/", ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    ),
    # Voyage cuts a long text silently unless told not to.
    "voyage": Vendor("https://api.voyageai.com/v1", ("VOYAGE_API_KEY",), {"truncation": False}),
}
VOYAGE_AT_MONGODB = "https://ai.mongodb.com/v1"


@dataclass(frozen=True)
class Endpoint:
    """A server and the key for it. `key` is empty when none of `key_variables` is set."""

    url: str
    key_variables: tuple[str, ...]
    key: str = field(repr=False)
    is_openai: bool = False


def find_endpoint(vendor: str | None, base_url: str | None, api_key_env: str | None) -> Endpoint:
    """A vendor's key goes to that vendor's address alone. Any other gets only the key named for it."""
    known = VENDORS[vendor] if vendor and not base_url else Vendor(base_url or "", ())
    variables = (api_key_env,) if api_key_env else known.key_variables
    key = next(filter(None, (os.environ.get(variable, "").strip() for variable in variables)), "")
    if vendor == "openai" and not base_url:
        # Whoever sets this variable keeps that server's key in OPENAI_API_KEY.
        return Endpoint(os.environ.get("OPENAI_BASE_URL") or known.base_url, variables, key, is_openai=True)
    if vendor == "voyage" and not base_url and key.startswith("al-"):
        return Endpoint(VOYAGE_AT_MONGODB, variables, key)
    return Endpoint(known.base_url, variables, key)
