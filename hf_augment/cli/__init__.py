"""The `hf-augment` command, and the reading and writing of users' files."""
