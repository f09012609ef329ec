"""The explorer as one HTML file. It gets the scores, and works out equation 1 itself."""

import base64
import json
from importlib.resources import files
from typing import Any

import numpy as np

from zhuyi.explorer.trace import VIEWS, Trace
from zhuyi.store.weights import Floats


def page(trace: Trace) -> str:
    config = trace.config
    data: dict[str, Any] = {
        "source": trace.source,
        "translation": trace.translation,
        "languages": trace.languages,
        "given": trace.given,
        "sourceTokens": trace.source_tokens,
        "targetTokens": trace.target_tokens,
        "probabilities": trace.probabilities.tolist(),
        "candidates": trace.candidates,
        "dModel": config.d_model,
        "dK": config.d_k,
        "positions": _packed(trace.positions),
    }
    for view in VIEWS:
        queries, keys, _, scores, bias = getattr(trace, view)
        # A bias depends only on the distance, so its first column and row hold all of it.
        by_distance = None if bias is None else np.hstack([bias[:, :0:-1, 0], bias[:, 0]])
        data[view] = {"queries": queries, "keys": keys, "scores": _packed(scores, 2)}
        data[view]["bias"] = _packed(by_distance)
    html, style, script = (
        (files("zhuyi.explorer") / f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    # With no "<" in it, no sentence can end the script element.
    text = json.dumps(data).replace("<", "\\u003c")
    return html.replace("/*style*/", style).replace("/*script*/", script).replace("/*data*/", text)


def _packed(values: Floats | None, axes: int = 1) -> dict[str, Any] | None:
    """As 16-bit integers, with a scale for each block of the last `axes` axes."""
    if values is None:
        return None
    blocks = values.reshape(-1, int(np.prod(values.shape[-axes:])))
    scales = np.abs(blocks).max(axis=1).clip(1e-30) / 32767
    rounded = (blocks / scales[:, None]).round().astype("<i2")
    encoded = base64.b64encode(rounded.tobytes()).decode()
    return {"shape": values.shape, "scales": scales.tolist(), "values": encoded}
