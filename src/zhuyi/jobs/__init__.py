"""A job translates a document, a file or a folder: it joins the formats to a model."""
