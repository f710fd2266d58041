"""The FTRL workloads as TensorFlow graphs, which take one call of a session for each step."""

import itertools
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from peer import report, timed_rate

ROWS = 2**18


def steps(loss: Any, batch_size: int, *preparations: Any) -> Iterator[int]:
    update = tf.train.FtrlOptimizer(0.1, l1_regularization_strength=0.001).minimize(loss)
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), *preparations])
        step = session.make_callable(update)
        while True:
            step()
            yield batch_size


def sparse_ftrl(data: str) -> Iterator[int]:
    """The graph holds an epoch's batches, and takes them in turn."""
    wide, targets = (np.load(f"{data}/{source}.npy") for source in ("wide", "targets"))
    count = len(wide) // 1024
    all_ids = tf.constant(wide[: count * 1024].reshape(count, 1024, -1))
    all_labels = tf.constant(targets[: count * 1024].reshape(count, 1024), tf.float32)
    turn = tf.assign_add(tf.Variable(0, trainable=False), 1) % count
    weights = tf.gather(tf.Variable(tf.zeros([ROWS, 1])), all_ids[turn])
    losses = tf.nn.sigmoid_cross_entropy_with_logits(
        labels=all_labels[turn], logits=tf.reduce_sum(weights, [1, 2]) + tf.Variable(0.0)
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
    rate = queue_rate() if sys.argv[1] == "queue" else timed_rate(sparse_ftrl(sys.argv[2]))
    report(rate, tf.__version__)
