"""An installed Zhuyi has its native engine, with vector kernels, and translates."""

from zhuyi import Translator

translator = Translator("en-zh")
print(translator.engine)
assert translator.engine.startswith("native") and "plain" not in translator.engine
assert "网球" in translator.translate("I love tennis.")
