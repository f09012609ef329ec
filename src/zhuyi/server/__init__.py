"""zhuyi serve: models behind the HTTP API that LibreTranslate's clients speak."""
