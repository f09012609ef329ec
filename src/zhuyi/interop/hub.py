"""The Hugging Face hub. Nothing else in Zhuyi fetches from the network."""

import re
from pathlib import Path

from zhuyi.errors import ZhuyiError

ABSENT = 403, 404  # a mirror answers either for a file that the model does not have


def may_name_a_model(name: str) -> bool:
    """Return whether `name` may be a hub name. A mistyped path must not be sent to the hub."""
    local = Path(name).exists() or ("/" in name and Path(name).parent.is_dir())
    return not local and bool(re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name, re.ASCII))


def download(model: str, file: str) -> Path | None:
    """Download a file into the hub's cache and return its path, or None if there is no such file.

    Any other failure raises, or a model would be converted without the file and then kept.
    """
    from huggingface_hub import constants, errors, hf_hub_download

    try:
        return Path(hf_hub_download(model, file))
    except errors.RemoteEntryNotFoundError:
        return None
    except (OSError, ValueError, errors.HfHubHTTPError) as error:
        cause = error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        uncached = isinstance(error, errors.LocalEntryNotFoundError) and file != "config.json"
        if uncached and (status in ABSENT or constants.HF_HUB_OFFLINE):
            return None
        reason = str(cause).strip().partition("\n")[0]
        raise ZhuyiError(
            f"Cannot fetch {file} of {model} from the hub ({reason}). Check the name and the "
            "connection, or download the model and give its folder."
        ) from error
