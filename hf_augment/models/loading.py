"""Turn a Hub name, a folder or a loaded model into a configuration, a tokenizer and weights."""

import copy
import logging
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hf_augment.models.cache import per_process
from hf_augment.models.identity import ModelSource, is_named, model_identity, model_label
from hf_augment.models.placement import choose_dtype

logger = logging.getLogger(__name__)

# Repositories also hold TensorFlow, Flax, Rust and ONNX copies of the weights.
_NEEDED_FILES = ["*.json", "*.spm", "*.model", "vocab.txt", "merges.txt", "*.jinja", "model*.safetensors"]
_DENSE_LAYERS = ["*_Dense/model.safetensors", "*_Dense/pytorch_model.bin"]
# All but the numbered ones, which hold a sentence encoder's last steps.
_OTHER_FOLDERS = "[!1-9]*/*"
_OLDER_WEIGHTS = ["pytorch_model*.bin"]
_IN_A_LAYER = re.compile(r"\.\d+\.")


class ModelUnavailableError(OSError):
    """A model could not be downloaded or read."""


class ModelNotFoundError(ModelUnavailableError):
    """The Hub answered, and has no such model."""


class Checkpoint:
    """A model whose files are at hand. Making one downloads them; its parts load on first use.

    It holds nothing that a fork can break: the loaded parts live in the per-process cache.
    """

    def __init__(self, model: ModelSource) -> None:
        self.label = model_label(model)
        self.revision: str | None = None
        self.folder: Path | None = None
        self.given_model = self._given_tokenizer = None
        if not is_named(model):
            self.given_model, self._given_tokenizer = model if isinstance(model, tuple) else (model, None)
        elif os.path.isdir(model):
            self.folder = Path(model)
        else:
            self.folder = per_process(("files", self.label), lambda: _download(self.label))
            self.revision = self.folder.name
        self.identity = model_identity(model) + (f"@{self.revision}" if self.revision else "")

    @property
    def config(self) -> Any:
        if self.given_model is not None:
            return self.given_model.config
        return per_process(("config", self.identity), lambda: self._read("AutoConfig", self.folder))

    @property
    def tokenizer(self) -> Any:
        return per_process(("tokenizer", self.identity), self._load_tokenizer)

    def load(self, auto_class: str, device: Any, **options: Any) -> Any:
        """Read the weights as `transformers.<auto_class>`, bypassing the cache."""
        import torch

        from hf_augment.models.cpu_layers import lay_out_weights

        if self.given_model is not None:
            return self.given_model
        dtype = choose_dtype(device, self.config)
        # What the files lack is filled at random.
        with torch.random.fork_rng(devices=[]):
            # On a GPU, transformers would fetch compiled kernels from the Hub and run them, or fail offline.
            model, report = self._read(
                auto_class, self.folder, dtype=dtype, use_kernels=False, output_loading_info=True, **options
            )
        prefix = f"{model.base_model_prefix}."
        model.base_model.random_weights = {name.removeprefix(prefix) for name in report["missing_keys"]}
        # A pooler is either unused or trained with a new head.
        if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
            lack = f"its files have no {', '.join(missing[:3])}"
            # Translators tie or compute some weights outside their layers, and what they write is checked.
            if not self.config.is_encoder_decoder or any(map(_IN_A_LAYER.search, missing)):
                raise ModelUnavailableError(f"{self.label} cannot serve as {auto_class}: {lack}.")
            logger.warning("%s may translate badly: %s.", self.label, lack)
        lay_out_weights(model.to(device))
        return model

    def model(self, auto_class: str, device: Any, **options: Any) -> Any:
        """This process's copy of the weights. A model that was given loaded stays where it is."""
        if self.given_model is not None:
            return self.given_model
        key = ("model", self.identity, auto_class, str(device), *sorted(options.items()))
        return per_process(key, lambda: self.load(auto_class, device, **options))

    def stored(self, names: Collection[str], prefix: str) -> dict[str, Any]:
        """Those of a body's tensors that the files hold, such as the pooler that a masked LM leaves out."""
        from transformers.modeling_utils import load_state_dict

        if not (names and self.folder):
            return {}
        files = list(self.folder.glob("model*.safetensors")) or self.folder.glob(_OLDER_WEIGHTS[0])
        return {
            name: tensor
            for file in files
            for key, tensor in load_state_dict(str(file)).items()
            if (name := key.removeprefix(f"{prefix}.")) in names
        }

    def _load_tokenizer(self) -> Any:
        if self._given_tokenizer is not None:
            # Tokenizers change as they are used, and the user's own is part of the fingerprint.
            return copy.deepcopy(self._given_tokenizer)
        origin = self.folder or self.config.name_or_path
        if not origin:
            raise ValueError(f"This {self.label} does not name its tokenizer. Pass (model, tokenizer).")
        return self._read("AutoTokenizer", origin)

    def _read(self, auto_class: str, origin: Any, **options: Any) -> Any:
        import transformers

        try:
            with quiet_transformers():
                return getattr(transformers, auto_class).from_pretrained(
                    origin, trust_remote_code=False, **options
                )
        except (OSError, ValueError) as error:
            raise ModelUnavailableError(f"Could not load the model {self.label}: {error}") from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Without its progress bars, and its reports on heads that we drop or add on purpose."""
    from transformers.utils import logging as output

    verbosity, had_bars = output.get_verbosity(), output.is_progress_bar_enabled()
    # `disable_progress_bar` would also hide the Hub's downloads, and forget the user's settings for them.
    output._tqdm_active = False
    output.set_verbosity(max(verbosity, logging.ERROR))
    try:
        yield
    finally:
        output.set_verbosity(verbosity)
        output._tqdm_active = had_bars


@contextmanager
def inference(model: Any) -> Iterator[None]:
    """Run `model` without gradients or dropout, and leave it in the mode in which it came."""
    import torch

    training = [module for module in model.modules() if module.training]
    # `model.eval()` changes more than these flags, and with it the fingerprint of a user's model.
    for module in training:
        module.training = False
    try:
        with torch.no_grad():
            yield
    finally:
        for module in training:
            module.training = True


def _download(name: str) -> Path:
    from huggingface_hub import errors, snapshot_download

    try:
        needed = [*_NEEDED_FILES, *_DENSE_LAYERS]
        folder = Path(snapshot_download(name, allow_patterns=needed, ignore_patterns=_OTHER_FOLDERS))
        if not any(folder.glob("*.safetensors")):
            snapshot_download(name, revision=folder.name, allow_patterns=_OLDER_WEIGHTS)
    except errors.GatedRepoError as error:
        raise ModelUnavailableError(f"The model {name} is gated: accept its terms and log in.") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelNotFoundError(f"{name} is neither a local folder nor a model on the Hub.") from error
    except OSError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelUnavailableError(f"Could not download the model {name} ({reason}).") from error
    return folder
