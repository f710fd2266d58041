"""The FTRL workloads as TensorFlow graphs, which take one call of a session for each step."""

import itertools
import sys
import time
from collections.abc import Iterator
from typing import Any

import tensorflow.compat.v1 as tf
from peer import report, timed_rate

ROWS = 2**22


def steps(loss: Any, batch_size: int, *preparations: Any) -> Iterator[int]:
    update = tf.train.FtrlOptimizer(0.1, l1_regularization_strength=0.001).minimize(loss)
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), *preparations])
        step = session.make_callable(update)
        while True:
            step()
            yield batch_size


def sparse_ftrl() -> Iterator[int]:
    all_ids = tf.Variable(tf.random.uniform([256, 1024, 39], 0, ROWS, tf.int64), trainable=False)
    ids = tf.gather(all_ids, tf.random.uniform([], 0, 256, tf.int32))
    weights = tf.gather(tf.Variable(tf.zeros([ROWS, 1])), ids)
    losses = tf.nn.sigmoid_cross_entropy_with_logits(
        labels=tf.cast(ids[:, 0] % 2, tf.float32), logits=tf.reduce_sum(weights, [1, 2])
    )
    return steps(tf.reduce_mean(losses), 1024)


def queue_rate() -> float:
    """The points are in the queue already, so a stretch is a number of steps."""
    points = tf.random.normal([300_000, 1])
    pairs = tf.RandomShuffleQueue(2**20, 5, [tf.float32, tf.float32], [[1], [1]])
    x, y = pairs.dequeue_many(5)
    errors = tf.Variable([0.0]) * x + tf.Variable([0.0]) - y
    batches = steps(tf.reduce_mean(tf.abs(errors)), 5, pairs.enqueue_many([points, points + 1]))
    sum(itertools.islice(batches, 3_000))
    start = time.perf_counter()
    return sum(itertools.islice(batches, 15_000)) / (time.perf_counter() - start)


if __name__ == "__main__":
    tf.disable_eager_execution()
    report(queue_rate() if sys.argv[1] == "queue" else timed_rate(sparse_ftrl()), tf.__version__)
