"""Translators: the protocol, the model families and the two back ends."""
