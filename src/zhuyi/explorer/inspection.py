"""A trace that can show itself."""

import html

from zhuyi.explorer.page import page
from zhuyi.explorer.picture import attention_picture
from zhuyi.explorer.trace import Trace


class Inspection(Trace):
    def html(self) -> str:
        """Return the explorer as an HTML page that needs no other file."""
        return page(self)

    def svg(self, view: str = "cross", layer: int | None = None, head: int | None = None) -> str:
        """Return one heat map. `layer` and `head` count from 1; the default is the last's mean."""
        return attention_picture(self, view, layer, head)

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Attention" sandbox="allow-scripts" srcdoc="{html.escape(self.html())}"'
            ' style="width:100%;height:80vh;border:0"></iframe>'
        )
