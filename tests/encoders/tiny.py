"""Encoders with random weights and small vocabularies, built in an instant.

Each function gives a (model, tokenizer) pair, which ``model=`` takes as it is; ``saved`` makes it a folder.
"""

import string
from pathlib import Path

import torch
import transformers

from tests.tiny_tokenizers import bert_tokenizer, roberta_tokenizer

WORDS = """
the a an and of to in on at near every is was it we they but very not never no nicht kein what why two
small little large bakery shop station sells offers wonderful good great lovely bad awful bread morning
evening quiet office stock cables film movie story train kettle works table window garden river music
letter cafe brot haus laden shit хлеб дом Paris Garden Haus USB 42
""".split()  # noqa: SIM905
POSITIONS = 48
# Wide weights make attention uneven, so that words are far from tied.
_SHAPE = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "intermediate_size": 64,
    "initializer_range": 0.3,
}


def bert(
    auto_class="AutoModelForMaskedLM", *, words=WORDS, cased=False, seed=0, model_type="bert", **options
):
    """``model_type`` may be any architecture that can read WordPiece tokens."""
    letters = string.ascii_letters + string.digits
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *words,
        *letters,
        *string.punctuation,
        *"好书茶不",
    ]
    tokens += ["##" + piece for piece in (*letters, "ing", "ness")]
    tokenizer = bert_tokenizer(tokens, cased, model_max_length=POSITIONS)
    options = {"max_position_embeddings": POSITIONS, **options}
    return _model(auto_class, model_type, tokenizer, seed, options), tokenizer


def roberta(auto_class="AutoModelForMaskedLM", *, seed=0):
    """Its tokenizer states no length limit, and two of its positions are not for text."""
    from tokenizers.pre_tokenizers import ByteLevel

    spelled = ["Ġ" + word for word in WORDS if word.isascii()] + ["ing", "ness"]
    merges = {(word[:at], word[at]): None for word in spelled for at in range(1, len(word))}
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet()), *map("".join, merges)]
    tokenizer = roberta_tokenizer(tokens, merges)
    options = {"max_position_embeddings": POSITIONS + 2}
    return _model(auto_class, "roberta", tokenizer, seed, options), tokenizer


def gpt2(auto_class="AutoModelForCausalLM"):
    """It reads with RoBERTa's tokenizer, which is byte-level too."""
    tokenizer = roberta()[1]
    return _model(auto_class, "gpt2", tokenizer, 0, {"n_positions": POSITIONS}), tokenizer


def saved(pair, folder):
    for part in pair:
        part.save_pretrained(folder)
    return Path(folder)


def favouring(pair, *tokens):
    """Makes those tokens by far the likeliest everywhere, the first most of all."""
    model, tokenizer = pair
    with torch.no_grad():
        for rank, token in enumerate(tokens):
            model.get_output_embeddings().bias[tokenizer.get_vocab()[token]] = 100 * (len(tokens) - rank)
    return pair


def _model(auto_class, model_type, tokenizer, seed, options):
    # Funnel counts its layers in blocks.
    shape = {
        name: size for name, size in _SHAPE.items() if (model_type, name) != ("funnel", "num_hidden_layers")
    }
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, **shape, **options
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return getattr(transformers, auto_class).from_config(config).eval()
