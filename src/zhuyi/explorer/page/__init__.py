"""The explorer as one HTML file. It gets the scores, and works out equation 1 itself."""

import base64
import json
import math
from importlib.resources import files
from typing import Any

import numpy as np

from zhuyi.explorer.labels import axes
from zhuyi.explorer.trace import VIEWS, Trace
from zhuyi.store.weights import Floats


def page(trace: Trace) -> str:
    config = trace.config
    # Importing T5 multiplies its queries by √d_k, to undo a division that T5 does not make.
    is_t5 = config.positions == "relative" and config.norm == "rms"
    data: dict[str, Any] = {
        "source": trace.source,
        "translation": trace.translation,
        "original": trace.original,
        "languages": trace.languages,
        "given": trace.given,
        "capped": trace.capped,
        "prefixLength": trace.prefix_length,
        "sourceTokens": trace.source_tokens,
        "targetTokens": trace.target_tokens,
        "probabilities": trace.probabilities.tolist(),
        "candidates": trace.candidates,
        "dModel": config.d_model,
        "dK": config.d_k,
        "scales": not is_t5,
        "positions": _packed(trace.positions),
    }
    for view in VIEWS:
        (queries, keys), (*_, scores, bias) = axes(trace, view), getattr(trace, view)
        scores = scores / math.sqrt(config.d_k) if is_t5 else scores
        # A bias depends only on the distance, so its first column and row hold all of it.
        by_distance = None if bias is None else np.hstack([bias[:, :0:-1, 0], bias[:, 0]])
        data[view] = {"queries": queries, "keys": keys, "scores": _packed(scores, 2)}
        data[view]["bias"] = _packed(by_distance)
    # With no "<" in it, no sentence can end the script element.
    text = json.dumps(data).replace("<", "\\u003c")
    return one_file(__name__, "numbers.js", "drawing.js", "page.js").replace("/*data*/", text)


def one_file(package: str, *scripts: str) -> str:
    """Return a package's page.html, with its page.css and its scripts inside."""
    html, style, *code = (
        (files(package) / name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", *scripts)
    )
    return html.replace("/*style*/", style).replace("/*script*/", "".join(code))


def _packed(values: Floats | None, axes: int = 1) -> dict[str, Any] | None:
    """Encode values as 16-bit integers, with a scale for each block of the last `axes` axes."""
    if values is None:
        return None
    blocks = values.reshape(-1, int(np.prod(values.shape[-axes:])))
    scales = np.abs(blocks).max(axis=1).clip(1e-30) / 32767
    rounded = (blocks / scales[:, None]).round().astype("<i2")
    encoded = base64.b64encode(rounded.tobytes()).decode()
    return {"shape": values.shape, "scales": scales.tolist(), "values": encoded}
