"""Feed a model batches of similar length, and smaller ones when memory runs out."""

from collections.abc import Callable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, chain, groupby


def run_in_batches[Item: Sized, Result](
    run: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    batch_size: int,
    workers: int = 1,
    may_pad: bool = True,
) -> list[Result]:
    """Call `run` on at most `batch_size` items at a time, and return the results in the items' order.

    The longest go first, so that a lack of memory shows early and `workers` threads finish together.
    Without `may_pad`, the items of a batch all have the same length.

    >>> run_in_batches(lambda batch: [word.upper() for word in batch], ["a", "ccc", "bb"], batch_size=2)
    ['A', 'CCC', 'BB']
    """
    order = sorted(range(len(items)), key=lambda index: -len(items[index]))
    # Smaller batches are better than idle workers.
    size = max(1, min(batch_size, -(-len(items) // workers)))
    ordered = [items[index] for index in order]
    groups = [ordered] if may_pad else [list(group) for _, group in groupby(ordered, len)]
    batches = [list(batch) for group in groups for batch in batched(group, size)]
    if workers == 1 or len(batches) == 1:
        answers = [_run_halving(run, batch) for batch in batches]
    else:
        with ThreadPoolExecutor(workers) as pool:
            answers = list(pool.map(lambda batch: _run_halving(run, batch), batches))
    results = dict(zip(order, chain.from_iterable(answers), strict=True))
    return [results[index] for index in range(len(items))]


def _run_halving[Item: Sized, Result](
    run: Callable[[list[Item]], Sequence[Result]], batch: list[Item]
) -> list[Result]:
    try:
        return list(run(batch))
    except (MemoryError, RuntimeError) as error:
        if len(batch) == 1 or not _is_out_of_memory(error):
            raise
    # Retried outside the handler, whose traceback would keep the failed batch's tensors alive.
    middle = len(batch) // 2
    return _run_halving(run, batch[:middle]) + _run_halving(run, batch[middle:])


def _is_out_of_memory(error: Exception) -> bool:
    from accelerate.utils.memory import should_reduce_batch_size

    # accelerate knows the allocator's words, and not those of the driver or of cuBLAS.
    is_from_library = any(words in str(error) for words in ("out of memory", "_STATUS_ALLOC_FAILED"))
    return isinstance(error, MemoryError) or is_from_library or should_reduce_batch_size(error)
