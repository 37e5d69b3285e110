"""Augmenters as folders of JSON and safetensors. Loading one runs no code that the folder names."""
