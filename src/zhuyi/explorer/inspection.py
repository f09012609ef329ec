"""A trace that can show itself."""

import html

from zhuyi.explorer.page import page
from zhuyi.explorer.picture import attention_picture
from zhuyi.explorer.trace import Trace


class Inspection(Trace):
    def html(self) -> str:
        """A page that needs no other file."""
        return page(self)

    def svg(self, view: str = "cross", layer: int | None = None, head: int | None = None) -> str:
        """One heat map. Both count from 1; by default the last layer, and the mean of its heads."""
        return attention_picture(self, view, layer, head)

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Attention" sandbox="allow-scripts" srcdoc="{html.escape(self.html())}"'
            ' style="width:100%;height:80vh;border:0"></iframe>'
        )
