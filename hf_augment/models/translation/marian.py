"""Which of Helsinki-NLP's MarianMT models translates a hop."""

# Hops whose model is not `opus-mt-{source}-{target}`, with the target token that it needs.
_IRREGULAR = {
    ("ru", "de"): ("opus-mt-tc-big-zle-de", ""),
    ("de", "ru"): ("opus-mt-tc-big-de-zle", ">>rus<<"),
    ("en", "pt"): ("opus-mt-en-ROMANCE", ">>pt<<"),
    ("pt", "en"): ("opus-mt-ROMANCE-en", ""),
    ("ru", "pt"): ("opus-mt-tc-big-zle-pt", ""),
}
_WITHOUT_MODEL = [{"de", "pt"}, {"es", "pt"}, {"fr", "pt"}]


def marian_model(source: str, target: str) -> tuple[str, str] | None:
    """The Hub name to try and its target token, or None where there is known to be no model.

    >>> marian_model("en", "pt")
    ('Helsinki-NLP/opus-mt-en-ROMANCE', '>>pt<<')
    """
    if {source, target} in _WITHOUT_MODEL:
        return None
    name, token = _IRREGULAR.get((source, target), (f"opus-mt-{source}-{target}", ""))
    return f"Helsinki-NLP/{name}", token
