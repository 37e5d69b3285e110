"""Language models that write: local ones, causal or sequence-to-sequence, and OpenAI-compatible endpoints."""
