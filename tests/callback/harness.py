"""Tiny models and tokenizers, and a trainer that records what its model receives."""

import itertools
import tempfile

import torch
import transformers
from datasets import Dataset
from tokenizers.pre_tokenizers import ByteLevel

from hf_augment import EDA, AugmentCallback, Augmenter
from tests import tiny_tokenizers

SENTENCE = "The little ferry leaves the harbour early every Sunday."
_PARTS = [
    ["The old baker", "A young sailor", "Our neighbour", "That very tired night porter"],
    ["paints", "quietly repairs"],
    ["the green boat.", "a wooden fence behind the school.", "three chairs."],
]
TEXTS = [" ".join(parts) for parts in itertools.product(*_PARTS)]
MARK = "indeed"


class Marking(Augmenter):
    """Puts one word in front, so that a test can count how often a row has been rewritten."""

    gives = "edits"

    def __init__(self, **common):
        super().__init__(**common)
        self.batch_sizes = []

    def rewrite(self, batch):
        self.batch_sizes.append(len(batch))
        return batch.edits((row, 0, 0, f"{MARK} ") for row in range(len(batch)))


def eda(**settings):
    return EDA(operations=["swap", "delete"], **settings)


def bert_tokenizer():
    words = sorted({word for text in [*TEXTS, SENTENCE] for word in text.lower().rstrip(".").split()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", MARK, *words]
    return tiny_tokenizers.bert_tokenizer(tokens)


def byte_tokenizer():
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    return tiny_tokenizers.roberta_tokenizer(tokens)


TOKENIZER = bert_tokenizer()


def tokenize(rows, **options):
    return TOKENIZER(rows["text"], **options)


def raw(texts=TEXTS):
    """A row's label is its number, which tells the rows apart when they reach the model."""
    return Dataset.from_dict({"text": texts, "label": [float(row) for row in range(len(texts))]})


def tokenised(texts=TEXTS, **options):
    return raw(texts).map(lambda rows: tokenize(rows, **options), batched=True)


def bert(kind=transformers.BertForSequenceClassification, num_labels=1, positions=128, dropout=0.1):
    transformers.set_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    sizes |= {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    return kind(
        transformers.BertConfig(
            **sizes, vocab_size=300, num_labels=num_labels, max_position_embeddings=positions
        )
    )


class Run(transformers.TrainerCallback):
    """`epochs[n]` and `evaluations[n]` are lists of the rows that the model got, padding included."""

    def __init__(
        self, train, callback, model=None, tokenizer=TOKENIZER, collator=None, evaluate=None, **options
    ):
        self.epochs, self.evaluations = [], []
        self.tokenizer = tokenizer or TOKENIZER
        self.model = model or bert()
        self.model.register_forward_pre_hook(self._record, with_kwargs=True)
        self._folder = tempfile.TemporaryDirectory()
        defaults = {
            "output_dir": self._folder.name,
            "num_train_epochs": 2,
            "per_device_train_batch_size": 8,
            "per_device_eval_batch_size": 100,
            "eval_strategy": "epoch" if evaluate else "no",
            "save_strategy": "no",
            "report_to": [],
            "disable_tqdm": True,
        }
        self.trainer = transformers.Trainer(
            self.model,
            transformers.TrainingArguments(**{**defaults, **options}),
            data_collator=collator,
            train_dataset=train,
            eval_dataset=evaluate,
            processing_class=tokenizer,
            callbacks=[self, *([callback] if callback else [])],
        )

    def train(self, **options):
        self.result = self.trainer.train(**options)
        return self

    def on_epoch_begin(self, *_, **__):
        self.epochs.append([])

    def _record(self, model, _, inputs):
        columns = {
            name: value.tolist() for name, value in inputs.items() if torch.is_tensor(value) and value.ndim
        }
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        if model.training:
            self.epochs[-1].extend(rows)
        else:
            self.evaluations.append(rows)

    def texts(self, epoch):
        """Each row's text, by the row's number."""
        return {
            int(row["labels"]): self.tokenizer.decode(row["input_ids"], skip_special_tokens=True)
            for row in self.epochs[epoch]
        }

    def changed(self, epoch, texts=TEXTS):
        """The texts that are not the original ones."""
        return {row: text for row, text in self.texts(epoch).items() if text != self.seen_as(texts[row])}

    def seen_as(self, text):
        return self.tokenizer.decode(self.tokenizer(text)["input_ids"], skip_special_tokens=True)

    def marked(self, epoch):
        """The rows that `Marking` rewrote. Each must be its own original with one mark."""
        changed = self.changed(epoch)
        assert changed == {row: self.seen_as(f"{MARK} {TEXTS[row]}") for row in changed}
        return set(changed)

    def shares(self):
        return [log["augmented_share"] for log in self.trainer.state.log_history if "augmented_share" in log]


def assert_fresh_halves(run):
    first, second = run.marked(0), run.marked(1)
    assert len(first) == len(second) == len(TEXTS) // 2
    assert first != second
    assert sorted(run.texts(0)) == sorted(run.texts(1)) == list(range(len(TEXTS)))


def whole_and_resumed(folder, step, make_augmenter, **options):
    """Three epochs at one go, and again from the checkpoint of `step`. With no augmenter, no callback."""

    def start():
        train = tokenised()
        callback = make_augmenter and AugmentCallback(make_augmenter(), dataset=train)
        saving = {"output_dir": folder, "save_strategy": "steps", "save_steps": step}
        return Run(train, callback, num_train_epochs=3, **saving, **options)

    whole = start().train()
    whole.trainer.accelerator.wait_for_everyone()
    return whole, start().train(resume_from_checkpoint=str(folder / f"checkpoint-{step}"))


def same_weights(first, second):
    return all(map(torch.equal, first.model.parameters(), second.model.parameters()))
