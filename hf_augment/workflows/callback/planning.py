"""Works out how to rewrite the trainer's rows, and refuses before the first step if it cannot be done."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from datasets import Dataset

from hf_augment.core.augmenter import Augmenter
from hf_augment.core.columns import METHOD, SOURCE, Kind, Layout, find_layout
from hf_augment.core.rows import Dictionary
from hf_augment.workflows.callback import tokenising
from hf_augment.workflows.callback.encoder import Encoder, Preprocess
from hf_augment.workflows.callback.examples import IDS, Columns, Row, columns_of, fetch, plain, take, unpadded
from hf_augment.workflows.callback.feed import SAMPLE_ROWS, Feed
from hf_augment.workflows.callback.originals import SAME_ROWS, Originals, find_originals
from hf_augment.workflows.callback.rewriter import Rewriter, with_outputs
from hf_augment.workflows.callback.stale import REMEDY, Staleness
from hf_augment.workflows.prepare import prepared
from hf_augment.workflows.provenance import column
from hf_augment.workflows.reading import rows_of

# Rewrites to try before giving up on an augmenter. The first few spare a slow one the rest.
_TRIALS = (16, 1000)


@dataclass
class Planner:
    augmenter: Augmenter
    preprocess: Preprocess | None
    feed: Feed
    tokenizer: Any
    config: Any
    length_column: str
    evaluation: Sequence[Dataset]
    training: Any

    def plan(self, given: Any) -> tuple[Originals, Rewriter]:
        originals, rows, raw = self._sample(given)
        kinds = originals.kinds(raw)
        layout = find_layout(self.augmenter, kinds, originals.features, refuse_stale=False)
        staleness = Staleness(self.augmenter, layout, kinds, rows, self.config)
        withheld = staleness.among(raw, kinds)
        layout = layout._replace(label=None) if layout.label in withheld else layout
        # Without a preprocess nothing reads the other columns, which may be costly, as images are.
        needed = {*self._read_by_augmenter(layout), *(name for name in raw if kinds[name] is Kind.TEXT)}
        raw = {
            name: raw[name] for name in raw if name not in withheld and (self.preprocess or name in needed)
        }
        originals.keep(list(raw))

        received = self.feed.received(rows[0])
        lengths = [name for name in dict.fromkeys(["length", self.length_column]) if name in received]
        counts = [name for name in lengths if all(plain(row[name]) == len(row.get(IDS, ())) for row in rows)]
        moved = [*layout.outputs, *self.augmenter.tags, *self.augmenter.spans]
        encoder = Encoder(self.preprocess, moved, received, counts)
        filled = with_outputs(raw, layout)
        if self.preprocess or IDS not in received:
            self._check_preprocess(encoder, filled, rows, withheld)
        else:
            others = [name for name in raw if kinds[name] is Kind.TEXT and name not in layout.texts]
            encoder = self._find_tokenising(encoder, filled, rows, layout, others, originals)

        made = encoder(take(filled, [0]))[0]
        carried = columns_of(rows, [name for name in received if name not in made])
        stale = staleness.among(carried, Dictionary(carried, is_batch=True).kinds())
        stale += [name for name in lengths if name in carried and name not in self.augmenter.passthrough]
        stale += [name for name in withheld if name in carried and kinds[name] is Kind.CLASS]
        if stale:
            raise ValueError(f"{stale} would go stale when a text is rewritten. {REMEDY}")
        rewriter = Rewriter(
            self._ready(originals, raw, layout),
            layout,
            originals.features,
            encoder,
            self._is_text_apart(given, layout),
        )
        if not rewriter.augmenter.is_idle:
            self._check_effect(rewriter, raw, rows)
        return originals, rewriter

    def _is_text_apart(self, given: Any, layout: Layout) -> bool:
        """Whether only tokenising can show that a text is its row's."""
        if given is None or given is self.training:
            return False
        both = (given, self.training)
        return not all(
            all(isinstance(each, Dataset) and name in each.column_names for each in both)
            and column(given, name).equals(column(self.training, name))
            for name in layout.texts
        )

    def _sample(self, given: Any) -> tuple[Originals, list[Row], Columns]:
        feed = self.feed
        indices = [] if feed.is_stream else feed.sample()
        rows = list(islice(feed.dataset, SAMPLE_ROWS)) if feed.is_stream else fetch(feed.dataset, indices)
        if not rows or not isinstance(rows[0], Mapping):
            raise ValueError(
                "AugmentCallback needs a training set with rows, each of them a dict of columns."
            )
        originals = find_originals(self.augmenter, given, feed, rows, self.tokenizer)
        if feed.is_stream:
            raw = originals.of([other for _, other in originals.beside(rows)])
        else:
            raw = originals.at(indices, rows)
        if originals.decoder:
            legible = [place for place, text in enumerate(raw[originals.decoder.column]) if text is not None]
            return originals, [rows[place] for place in legible], take(raw, legible)
        return originals, rows, raw

    def _check_preprocess(self, encoder: Encoder, raw: Columns, rows: list[Row], withheld: list[str]) -> None:
        try:
            mismatch = encoder.mismatch(raw, rows)
        except (KeyError, TypeError, AttributeError) as error:
            if isinstance(error, KeyError) and error.args and error.args[0] in withheld:
                raise ValueError(f"preprocess= reads [{error}], which would go stale. {REMEDY}") from None
            raise ValueError(
                f"preprocess= failed on the columns {list(raw)} with {error!r}. It must take a batch of "
                "rows, as in map(preprocess, batched=True)."
            ) from error
        if mismatch:
            place, name = mismatch
            raise ValueError(
                f"The text {raw[encoder.moved[0]][place]!r:.80} does not give the {name!r} of its row in "
                f"the trainer. {SAME_ROWS}, and preprocess= must be the function that made them."
            )

    def _find_tokenising(
        self,
        encoder: Encoder,
        raw: Columns,
        rows: list[Row],
        layout: Layout,
        other_texts: list[str],
        originals: Originals,
    ) -> Encoder:
        call = f"AugmentCallback({self.augmenter!r}, dataset=train_dataset, preprocess=tokenize)"
        remedy = f"Write {call}, where tokenize is the batched function that made the trainer's rows."
        if self.augmenter.tags:
            raise ValueError(f"The labels of the tokens must be aligned again after each edit. {remedy}")
        if self.tokenizer is None:
            raise ValueError(f"The trainer has no tokenizer as its processing_class=. {remedy}")
        # Decoded text has been truncated already, and so cannot show that there is a limit.
        room = 0 if originals.decoder else tokenising.model_room(self.tokenizer, self.config)
        # The batches of a stream are joined before they are dealt out to the ranks.
        must_match = not self.feed.pads(rows[0]) or (self.feed.is_stream and tokenising.is_padded(rows))
        for usual in tokenising.usual_calls(
            self.tokenizer, layout.outputs, other_texts, encoder.received, room
        ):
            candidate = replace(encoder, preprocess=tokenising.shaped(usual, raw, rows, must_match))
            try:
                if not candidate.mismatch(raw, rows):
                    return candidate
            except Exception as error:
                # What `tokenizers` raises when one side of a pair cannot give up enough tokens.
                if "Truncation error" not in str(error):
                    raise
        raise ValueError(
            f"The trainer's tokenizer does not turn {list(layout.texts)} into the trainer's rows. "
            f"{SAME_ROWS}. If it does, they were made in another way. {remedy}"
        )

    def _read_by_augmenter(self, layout: Layout) -> list[str]:
        names = [
            *layout.texts,
            *self.augmenter.tags,
            *self.augmenter.spans,
            *self.augmenter.reads,
            layout.label,
        ]
        return [name for name in dict.fromkeys(names) if name]

    def _ready(self, originals: Originals, raw: Columns, layout: Layout) -> Augmenter:
        augmenter = self.augmenter
        names = self._read_by_augmenter(layout)
        held_out = {
            text
            for split in (self.evaluation if augmenter.gives == "new text" else ())
            if layout.texts[0] in split.column_names
            for (text,) in rows_of(split, layout.texts)
        }
        if isinstance(originals.dataset, Dataset):
            names += [name for name in (SOURCE, METHOD) if name in originals.dataset.column_names]
            return prepared(augmenter, originals.dataset.select_columns(names), held_out)
        if not augmenter.is_ready:
            raise ValueError(
                f"{augmenter.name} learns from your data, which is not a Dataset here. Call its fit first."
            )
        sample = Dataset.from_dict({name: raw[name] for name in names})
        for name in originals.features.keys() & {layout.label, *augmenter.tags}:
            sample = sample.cast_column(name, originals.features[name])
        return prepared(augmenter, sample, held_out)

    def _check_effect(self, rewriter: Rewriter, raw: Columns, rows: list[Row]) -> None:
        for trials in _TRIALS:
            places = np.linspace(0, len(rows) - 1, trials).round().astype(int).tolist()
            tried = [rows[place] for place in places]
            for place, new in rewriter(tried, take(raw, places), np.arange(trials), 0).items():
                if self.feed.deliver([new]) != self.feed.deliver([tried[place]]):
                    self._check_width(rewriter, raw, rows)
                    return
        written = list(rewriter.layout.outputs)
        raise ValueError(
            f"In {trials} tries, {self.augmenter!r} changed nothing that the model receives. Either it "
            f"finds nothing to edit, or the inputs are not made from {written}: see column= and preprocess=."
        )

    def _check_width(self, rewriter: Rewriter, raw: Columns, rows: list[Row]) -> None:
        """A ``preprocess`` that pads to its longest row, or not at all, needs a collator that pads."""
        if IDS not in rows[0] or not self.preprocess or self.feed.pads(rows[0]):
            return
        name = rewriter.layout.outputs[0]
        raw = with_outputs(raw, rewriter.layout)
        shortest = take(raw, [min(range(len(rows)), key=lambda place: len(unpadded(rows[place], IDS)))])
        probes = [shortest]
        if not (self.augmenter.tags or self.augmenter.spans):
            probes.append({**shortest, name: [f"{shortest[name][0]} a"]})
        if any(len(rewriter.encoder(probe)[0][IDS]) != len(rows[0][IDS]) for probe in probes):
            raise ValueError(
                "Rewritten rows will differ in length, and the trainer's collator does not pad. Use "
                "DataCollatorWithPadding, or padding='max_length' and truncation=True in preprocess=."
            )
