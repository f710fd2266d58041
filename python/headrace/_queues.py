"""Bounded queues of examples, with TensorFlow's contract."""

from headrace import _core
from headrace._arrays import Array, ExampleLike, as_sources
from headrace._batch import Batch, native_batch, wrap_batch
from headrace._handle import Handle
from headrace._schema import Schema


class Queue(Handle[_core.Queue]):
    """A bounded queue of examples, for any number of threads.

    Calls that wait are served in the order in which they came, so the examples of one
    `enqueue_many` go in together. Bulk calls may exceed the capacity. Each example must fit the
    schema.

    As the source of a `DataStream`, all that passes through it is one epoch. From its first loop
    on, a loader takes up to `workers` + 2 batches ahead, and keeps a copy of each within its budget
    until you have had it. When the loader is dropped, the examples that it did not deliver go back
    to the front of the queue, in order, even if that is closed or full. So does a batch that
    failed, unless the loop went on past it, but not examples that were filtered out or skipped.
    With `drop_last`, the short last batch stays in the queue. What a queue holds is outside the
    budget.
    """

    def __init__(self) -> None:
        raise TypeError("Queue is only a base; use FifoQueue or RandomShuffleQueue")

    def _hold(self, native: _core.Queue) -> None:
        # Streams keep it too, to find out whether it is from before a fork.
        self._adopt(native, [native])
        self._schema = native.schema()

    @property
    def schema(self) -> Schema:
        """What each example holds."""
        return self._schema

    @property
    def size(self) -> int:
        """The examples in it, apart from those that a waiting dequeue has already taken."""
        return self._native.size()

    @property
    def is_closed(self) -> bool:
        """Whether it refuses further enqueues."""
        return self._native.is_closed()

    def enqueue(self, example: ExampleLike) -> None:
        """Copies the example, and waits for room. A closed queue raises `Cancelled`."""
        self._native.enqueue(as_sources(example, self._schema))

    def enqueue_many(self, examples: ExampleLike) -> None:
        """Copies a batch of examples, and waits for room.

        A closed queue raises `Cancelled`. If that happens part way, the first examples stay.
        """
        self._native.enqueue_many(native_batch(examples, self._schema))

    def dequeue(self) -> dict[str, Array] | None:
        """Waits for an example. None, once the queue is closed and empty."""
        return self._native.dequeue()

    def dequeue_many(self, count: int) -> Batch | None:
        """Exactly `count` examples. None, if the queue is closed with fewer, which stay in it."""
        batch = self._native.dequeue_many(count)
        return None if batch is None else wrap_batch(batch)

    def dequeue_up_to(self, count: int) -> Batch | None:
        """Waits for `count` examples, or gives what a closed queue has. None once it is empty."""
        batch = self._native.dequeue_up_to(count)
        return None if batch is None else wrap_batch(batch)

    def close(self, *, cancel_pending_enqueues: bool = False) -> None:
        """Refuses further enqueues, and lets dequeues take the rest.

        Enqueues that are waiting for room go on, unless they are to raise `Cancelled`.
        """
        self._native.close({"cancel_pending_enqueues": cancel_pending_enqueues})

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.schema}>"


class FifoQueue(Queue):
    """Gives the examples in the order in which they went in.

    >>> schema = hr.Schema([hr.SourceSpec("number", "int64")])
    >>> queue = hr.FifoQueue(schema)
    >>> queue.enqueue_many([1, 2, 3])
    >>> queue.close()
    >>> queue.dequeue_up_to(5)["number"].tolist()
    [1, 2, 3]

    An enqueue waits while it holds `capacity` examples. With several producers, each one's examples
    stay in order, but the order between them depends on timing.
    """

    def __init__(self, schema: Schema, *, capacity: int = 1024) -> None:
        self._hold(_core.fifo_queue(schema, {"capacity": capacity}))


class RandomShuffleQueue(Queue):
    """Gives any of the examples in it with equal chance.

    >>> schema = hr.Schema([hr.SourceSpec("number", "int64")])
    >>> queue = hr.RandomShuffleQueue(schema, capacity=100, min_after_dequeue=10)
    >>> queue.enqueue_many(range(50))
    >>> queue.dequeue_many(32).size, queue.size
    (32, 18)

    Until it is closed, a dequeue waits rather than leave fewer than `min_after_dequeue`, which must
    be below the capacity. `seed` decides the order if all examples are in before the first dequeue.
    Otherwise the order depends on timing too.
    """

    def __init__(
        self, schema: Schema, *, capacity: int = 1024, min_after_dequeue: int = 0, seed: int = 1
    ) -> None:
        options = {"capacity": capacity, "min_after_dequeue": min_after_dequeue, "seed": seed}
        self._hold(_core.random_shuffle_queue(schema, options))
