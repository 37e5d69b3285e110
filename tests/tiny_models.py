"""Real transformers models that are built in an instant, for where trained weights cannot be had.

Nothing is trained. The weights are random but for one attention layer, which is wired to read the source
token at the decoder's own position. So a model gives back, token for token, the token whose embedding is
nearest. Words that mean the same are given nearly the same embedding, which makes that a translation.
"""

import io
import json
from pathlib import Path

import sentencepiece
import torch
import transformers

from tests.tiny_tokenizers import nllb_tokenizer

# fmt: off
MEANINGS = [
    ("The",), ("the",), ("small", "little", "tiny"), ("bakery",), ("near", "beside"), ("station",),
    ("sells", "offers"), ("wonderful", "lovely", "great"), ("bread",), ("every", "each"), ("morning",),
    ("film", "movie", "picture"), ("is",), ("was",), ("not",), ("shop", "store"), ("open",), ("train",),
    ("late", "delayed"), ("again",), ("final", "last"), ("code",), ("see", "visit"), ("for",), ("and",),
]
# fmt: on
_SYMBOLS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,!?'-:;()\"▁"
# Marian fills its table of positions in a Python loop, whenever it is built or loaded.
_TINY = {"d_model": 256, "layers": 1, "heads": 4, "ffn": 32, "positions": 96}
FULL_SIZE = {"d_model": 512, "layers": 6, "heads": 8, "ffn": 2048, "positions": 512}


def made_up(word, language):
    """A word of English in a made-up language."""
    return word if language == "en" else word[::-1] + language


def tiny_marian(folder, source, target, target_token=None, weights="safetensors", **shape):
    """A Marian model between made-up languages, whose n-best hypotheses swap synonyms.

    With a `target_token`, it drops the first word of an input that does not start with one.
    """
    words = {
        "▁" + made_up(word, language): (meaning, language)
        for language in (source, target)
        for meaning, synonyms in enumerate(MEANINGS)
        for word in synonyms
    }
    tokens = [target_token, ">>xx<<"] if target_token else []
    tokenizer = marian_tokenizer(folder, _word_pieces(words), tokens)
    ids = tokenizer.get_vocab()
    alike = {ids[word]: meaning for word, (meaning, _) in words.items()}
    model = copying_marian(len(ids), _TINY | shape, alike, skip=bool(target_token))
    model.final_logits_bias[0, [ids[word] for word in words if words[word][1] == source]] = -100
    model.save_pretrained(folder)
    if weights == "bin":
        (Path(folder) / "model.safetensors").unlink()
        torch.save(model.state_dict(), Path(folder) / "pytorch_model.bin")
    return Path(folder)


def tiny_m2m100(folder):
    """An M2M100 model for which every language is English, and whose n-best hypotheses swap synonyms."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pieces.model").write_bytes(_word_pieces(_english_pieces()))
    (folder / "pieces.json").write_text(json.dumps(_m2m_vocabulary([*_english_pieces(), *_SYMBOLS])))
    tokenizer = transformers.M2M100Tokenizer(str(folder / "pieces.json"), str(folder / "pieces.model"))
    size = max(tokenizer.lang_code_to_id.values()) + 1 + tokenizer.num_madeup_words
    return _save_m2m(folder, tokenizer, size)


def tiny_nllb(folder):
    """The same with NLLB's tokenizer and language codes."""
    merges = {(word[:at], word[at]): None for word in _english_pieces() for at in range(1, len(word))}
    vocabulary = _m2m_vocabulary([*_SYMBOLS, *map("".join, merges)])
    tokenizer = nllb_tokenizer(vocabulary, merges)
    return _save_m2m(folder, tokenizer, len(tokenizer))


def marian_tokenizer(folder, spm_model, extra_tokens=(), size=None):
    """Save a tokenizer laid out as Helsinki-NLP's are: "</s>" first and "<pad>" last."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    processor = sentencepiece.SentencePieceProcessor(model_proto=spm_model)
    tokens = ["</s>", "<unk>", *map(processor.id_to_piece, range(3, len(processor))), *extra_tokens]
    tokens += [f"▁spare{number}" for number in range((size or 0) - len(tokens) - 1)]
    files = [folder / name for name in ("source.spm", "target.spm", "vocab.json")]
    files[0].write_bytes(spm_model)
    files[1].write_bytes(spm_model)
    files[2].write_text(json.dumps({token: index for index, token in enumerate([*tokens, "<pad>"])}))
    tokenizer = transformers.MarianTokenizer(*map(str, files))
    tokenizer.save_pretrained(folder)
    return tokenizer


def train_pieces(texts, size, **options):
    """The bytes of a SentencePiece model."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def copying_marian(vocab_size, shape, alike, skip=False, seed=0):
    """`alike` maps token ids to meanings. With `skip`, the source's first token is passed over."""
    pad = vocab_size - 1
    config = transformers.MarianConfig(
        **_shape_options(shape),
        vocab_size=vocab_size,
        activation_function="swish",
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=0,
        forced_eos_token_id=0,
    )
    model = _copying(transformers.MarianMTModel, config, alike, skip, seed)
    # Else the end is now and then a runner-up, and beams stop early.
    model.final_logits_bias[0, config.eos_token_id] = -10
    # Keeps probabilities clear of denormal floats, which are slow.
    model.model.decoder.layers[-1].final_layer_norm.weight.data *= 0.5
    return model


def _shape_options(shape):
    names = {"layers": "layers", "heads": "attention_heads", "ffn": "ffn_dim"}
    sides = {f"{side}_{name}": shape[key] for side in ("encoder", "decoder") for key, name in names.items()}
    sizes = {"d_model": shape["d_model"], "max_position_embeddings": shape["positions"]}
    return {**sizes, **sides, "scale_embedding": True}


def _english_pieces():
    return {"▁" + word: meaning for meaning, synonyms in enumerate(MEANINGS) for word in synonyms}


def _word_pieces(words):
    options = {
        "model_type": "char",
        "user_defined_symbols": list(words),
        "normalization_rule_name": "identity",
    }
    return train_pieces([" ".join(_SYMBOLS[:-1])], 1000, **options)


def _m2m_vocabulary(pieces):
    return {token: index for index, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}


def _save_m2m(folder, tokenizer, vocab_size):
    config = transformers.M2M100Config(**_shape_options(_TINY), vocab_size=vocab_size)
    alike = {tokenizer.convert_tokens_to_ids(word): meaning for word, meaning in _english_pieces().items()}
    _copying(transformers.M2M100ForConditionalGeneration, config, alike).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)


@torch.no_grad()
def _copying(model_class, config, alike, skip=False, seed=0):
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = model_class(config).eval()
        encoder, last = model.model.encoder, model.model.decoder.layers[-1]
        carries_token = _wire_attention(last.encoder_attn, config.d_model, skip)
        vectors = _token_vectors(config.vocab_size, int(carries_token.sum()), alike)
    for name, weight in model.named_parameters():
        if name.endswith(("out_proj.weight", "fc2.weight")):
            # The random layers add a little noise to the token, and none to the position.
            weight *= 0.05 * carries_token[:, None]
    norms = [encoder.layers[-1].final_layer_norm, last.self_attn_layer_norm]
    if config.model_type != "marian":
        norms = [encoder.layer_norm, last.encoder_attn_layer_norm]
    for norm in norms:
        # Loud enough to survive int8 rounding.
        norm.weight[~carries_token] = 10
    embeddings = model.get_input_embeddings().weight
    embeddings.zero_()
    embeddings[:, carries_token] = 5 * vectors
    embeddings[config.pad_token_id] = 0
    return model


def _token_vectors(count, width, alike):
    vectors, meanings = torch.randn(count, width), torch.randn(len(MEANINGS), width)
    for token, meaning in alike.items():
        vectors[token] = meanings[meaning] + 0.1 * vectors[token]
    return torch.nn.functional.normalize(vectors - vectors.mean(1, keepdim=True))


def _wire_attention(attention, width, skip):
    """Match position signals, and return which dimensions are left to carry the token."""
    heads, half = attention.num_heads, width // 2
    pairs = width // heads // 2
    sines = torch.arange(pairs) * (half // 2 // pairs)
    # The slowest sine stays near zero. Taking it away cancels the shift of layer normalisation.
    dimensions, zero = torch.cat([sines, sines + half]), half - 1
    read = torch.eye(width)[dimensions] - torch.eye(width)[zero]
    angles = skip * 10000 ** (-sines / half)
    cos, sin = angles.cos().diag(), angles.sin().diag()
    advance = torch.cat([torch.cat([cos, sin], 1), torch.cat([-sin, cos], 1)])
    carries_token = torch.ones(width, dtype=torch.bool)
    carries_token[[*dimensions, zero]] = False
    attention.q_proj.weight.copy_(4 * (advance @ read).repeat(heads, 1))
    attention.k_proj.weight.copy_(4 * read.repeat(heads, 1))
    attention.v_proj.weight.copy_(carries_token.float().diag())
    attention.out_proj.weight.copy_(2000 * torch.eye(width))
    return carries_token
