"""The two back ends. Each turns source token ids into the hypotheses that came to an end."""

from pathlib import Path
from typing import Any

from hf_augment.models.loading import inference
from hf_augment.models.translation.families import Ids

AUTO_CLASS = "AutoModelForSeq2SeqLM"
# `generate` takes these from a model's generation_config.json, which CTranslate2 never reads.
_PLAIN_SEARCH = {
    "do_sample": False,
    "min_length": 0,
    "min_new_tokens": None,
    "max_new_tokens": None,
    "repetition_penalty": 1.0,
    "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0,
    "return_dict_in_generate": False,
    "forced_bos_token_id": None,
    # An end that is forced at the limit would pass a cut-off translation as a whole one.
    "forced_eos_token_id": None,
}


class TransformersEngine:
    """`generate`, on whatever device the model is."""

    workers = 1
    may_pad = True

    def __init__(self, model: Any) -> None:
        self.model = model

    def search(self, sources: list[Ids], forced: Ids, num_beams: int, max_length: int) -> list[list[Ids]]:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        config, device = self.model.config, self.model.device
        rows = [torch.tensor(source) for source in sources]
        ids = pad_sequence(rows, batch_first=True, padding_value=config.pad_token_id).to(device)
        start = [config.decoder_start_token_id, *forced]
        beam_options = {"early_stopping": True, "length_penalty": 1.0} if num_beams > 1 else {}
        with inference(self.model):
            generated = self.model.generate(
                input_ids=ids,
                attention_mask=(ids != config.pad_token_id).long(),
                decoder_input_ids=torch.tensor([start] * len(sources), device=device),
                num_beams=num_beams,
                num_return_sequences=num_beams,
                max_length=len(start) + max_length,
                **_PLAIN_SEARCH,
                **beam_options,
            )
        beams = generated[:, len(start) :].reshape(len(sources), num_beams, -1).tolist()
        return [_finished(hypotheses, config.eos_token_id) for hypotheses in beams]


class CTranslate2Engine:
    """A converted model on the CPU, which runs `workers` batches at once on `threads` threads each."""

    # Padding shifts sums by a rounding error, which int8 blows up until it changes one sentence in five.
    may_pad = False

    def __init__(
        self, folder: Path, tokenizer: Any, workers: int = 1, threads: int = 1, compute_type: str = "int8"
    ) -> None:
        import ctranslate2
        import torch

        self.tokenizer, self.workers, threads_of_torch = tokenizer, workers, torch.get_num_threads()
        self.translator = ctranslate2.Translator(
            str(folder), compute_type=compute_type, inter_threads=workers, intra_threads=threads
        )
        # The two can share an OpenMP runtime, whose count CTranslate2 has just set to its own.
        torch.set_num_threads(threads_of_torch)

    def search(self, sources: list[Ids], forced: Ids, num_beams: int, max_length: int) -> list[list[Ids]]:
        tokens = self.tokenizer.convert_ids_to_tokens
        results = self.translator.translate_batch(
            [tokens(source) for source in sources],
            target_prefix=[tokens(forced)] * len(sources) if forced else None,
            beam_size=num_beams,
            num_hypotheses=num_beams,
            max_input_length=0,
            max_decoding_length=len(forced) + max_length,
            return_end_token=True,
        )
        ids = self.tokenizer.convert_tokens_to_ids
        beams = [[ids(hypothesis[len(forced) :]) for hypothesis in result.hypotheses] for result in results]
        return [_finished(hypotheses, self.tokenizer.eos_token_id) for hypotheses in beams]


def _finished(hypotheses: list[Ids], end: int) -> list[Ids]:
    return [ids[: ids.index(end)] for ids in hypotheses if end in ids]
