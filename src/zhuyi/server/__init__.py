"""zhuyi serve: models behind the HTTP APIs of LibreTranslate and DeepL, and a page to type in."""
