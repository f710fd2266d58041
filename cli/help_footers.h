#pragma once

// What follows the flags in each command's `--help`: its rules, the keys of its JSON, and examples.
// tests/cli/test_help.py runs the examples, and checks that no key is left out.

namespace headrace::cli {

inline constexpr const char* program_footer = R"(
'headrace COMMAND --help' describes a command. Results go to standard output,
and progress and errors to standard error. The exit status is 0 for success, 1
for bad data or a failed run, and 2 for bad usage.

Examples:
  headrace inspect dogs-vs-cats/train
  headrace profile dogs-vs-cats/train --pipeline 'resize(64,64)'
  headrace train adult.data --valid adult.test --model 'wide_deep(100,50)'
)";

inline constexpr const char* train_footer = R"(
The model, pipeline, optimizer, schedule, epochs and batch size have defaults
that depend on the data, and are printed at the start. The pipeline is fitted
to the training examples alone. Validation counts each good example once: it
ignores --shard, is not balanced, and skips where training substitutes.

Under 'mpirun -n N', the N processes train one model together, and --batch-size
is for each of them. Under torchrun the command is an error.

JSON keys, beside the loader's, which 'headrace profile --help' lists:
  epochs        A list, with the epochs before a --resume too. Each has:
    train_loss    The mean over the epoch. If a table's targets are
                  standardized, so are the losses.
    seconds, examples_per_second
                  Of the training pass, loading included.
    wait_share    The share of that time spent waiting for data.
    phases        A list of {name, device, seconds} for forward, backward and
                  optimizer, and under mpirun for exchange. Stages run at once,
                  so their times can add up to more than the epoch's.
    valid_loss, valid_accuracy, valid_auc, valid_top_5_accuracy,
    valid_macro_f1, valid_rmse, valid_mae, valid_r2
                  Those of the validation's figures that apply.
  best_epoch    With --patience: the epoch whose weights are kept, from 1.
  validation    That epoch's validation, or else the last one's, with the keys
                of 'headrace evaluate'. It has no classes if that epoch came
                before a --resume.
  parameters    A list of {name, shape, optimizer, sparse, device, zeros} after
                the last step. zeros counts the weights that are exactly 0.

Examples:
  headrace train dogs-vs-cats/train --valid-fraction 0.2 --epochs 20 --out pets
  headrace train PetImages --init pets --epochs 2 --out tuned
  headrace train adult.data --valid adult.test --model 'wide_deep(100,50)' \
      --optimizer 'adam(learning_rate=0.003)' --patience 3 --out run --resume
)";

inline constexpr const char* evaluate_footer = R"(
It uses the classes and the validation pipeline that were saved with the model,
and reads a table as the training file was read. Images are brought to the size
and the channels that the model was trained on. Each good example counts once,
so '--on-error substitute' skips. For a test split, give '--split test'.

JSON keys; those that do not apply are left out:
  examples      How many were measured.
  split         The split that they are from.
  loss          The mean, without label smoothing or class weights.
  accuracy      The share of examples whose own class scores highest.
  top_k_accuracy
                A list for k from 1 to 10, or to the number of classes: the
                share whose own class is among the k that score highest.
  top_5_accuracy
                The fifth of those, with more than five classes.
  auc           The area under the ROC curve, for two classes that both occur.
  macro_f1      The mean F1 of the classes that occur or are predicted.
  classes       A list of {name, precision, recall, f1, support, predicted_as}
                in label order. The last is the class's row of the confusion
                matrix without its zeros, such as {"cat": 2, "dog": 1}.
  rmse, mae     A regression's errors, in the targets' own units.
  r2            The share of the targets' variance that the model explains.

Examples:
  headrace evaluate pets dogs-vs-cats/train --held-out
  headrace evaluate run adult.test --json
)";

inline constexpr const char* predict_footer = R"(
The data needs no labels, and is prepared as for 'headrace evaluate'. The file
has a row for each good example, in the data's order.

Columns:
  key           The example's path or row number.
  prediction    The likeliest class's name, or a regression's value in the
                training file's units. Several values are prediction_0 and on.
  prediction_2  With --top, the next likeliest class, and so on.
  CLASS         Each class's probability, under its name. If another column has
                that name, this one gets an underscore at its end.

Examples:
  headrace predict pets dogs-vs-cats/test1 --top 2 --out predictions.csv
  headrace predict run adult.test --out /dev/stdout
)";

inline constexpr const char* profile_footer = R"(
It prints a table, a sparkline and a verdict. A collapse of the throughput is
also reported on standard error as it happens. Ctrl-C still writes the reports.

JSON keys:
  epochs        A list of {examples, batches, seconds}.
  bottleneck    read, decode, a transformer's name, or consumer.
  verdict       {cause, finding, advice, changes}. Each change of throughput is
                {batch, before, after, cause}, in examples a second.
  batch_wait_ms, batch_ready_ms, consumer_ms
                Each is {p50, p90, p99, max}: of the consumer's wait, of the
                time from request to ready, and of the consumer's own time.
  stages        A list of {name, busy_seconds, starved_seconds,
                blocked_seconds}.
  slowest       Up to ten examples, as {key, ms, stage}.
  reads         {bytes, from_page_cache, from_storage}. The last two count
                examples.
  workers, memory_budget
                Those that were in use.
  peak_bytes    The most that was held against the budget.
  lock_seconds  How long the lock that all workers share was held. More workers
                cannot make a run shorter than this.
  oversized_count, oversized_keys
                How often an example did not fit in the budget and ran alone,
                and the first few that did so.
  bad_count, bad
                How often --on-error left an example out, and the first 1,000
                of them as {key, error}.
  cache         {capacity, bytes, hits, misses}. The last two count examples,
                with those that were prepared but not yet delivered.
  plan          The passes over each source. It is for people, not for parsing.

Examples:
  headrace profile dogs-vs-cats/train --pipeline 'resize(64,64)' --step-ms 20
  headrace profile dogs-vs-cats/train --epochs 2 --html profile.html --json \
      --pipeline 'random_resized_crop(224,224)'
)";

inline constexpr const char* inspect_footer = R"(
It decodes all of every image. It prints each source's type, sizes and formats,
the examples of each class, and each bad example with its cause. The exit status
is 1 if there is a bad one.

The sheet shows up to 48 good examples, each with its label or caption, size and
key. Masks are tinted, boxes are outlined, and flattened images get their shape
back. Values other than bytes share one scale, which the title gives, and those
that are not finite are magenta. Characters outside ASCII become question marks.

JSON keys:
  examples      Their number, with the bad ones.
  classes, examples_per_class
                The names in label order, and the good examples of each.
  sources       A list of {name, kind, belongs_to, dtype, smallest, median,
                largest, formats, reoriented}. The three shapes are of each axis
                by itself, with images upright. formats counts image files by
                their format, and reoriented those that EXIF turns or mirrors.
  bad           A list of {key, error}, in the data's order.
  account       What opening understood: {format, split, splits, target,
                encoding, passed_over}, and first_label for labels that are bare
                numbers. passed_over lists what was not read, as {what, remedy}.
  columns       For a table, a list of {name, type, is_target, missing,
                distinct, has_more}, and for numbers smallest and largest too.

Examples:
  headrace inspect adult.data --json
  headrace inspect dogs-vs-cats/train --sheet crops.png \
      --pipeline 'random_resized_crop(64,64) | random_flip'
)";

inline constexpr const char* pack_footer = R"(
Every command takes a pack as its DATA. OUT appears whole or not at all, and
replaces only an earlier pack or an empty file.

Examples:
  headrace pack dogs-vs-cats/train train.hrp
  headrace pack PetImages small.hrp --pipeline 'resize(256)' --jpeg-quality 90 \
      --on-error skip
)";

inline constexpr const char* index_footer = R"(
Each NAME.tar gets a NAME.tar.hrindex beside it, which opening finds by itself.

Examples:
  headrace index shards
  headrace index 'shards/train-{0..1}.tar' --out indexes
)";

inline constexpr const char* export_footer = R"(
Files in DIR, each with all epochs end to end:
  SOURCE.npy    A row for each example. If their shapes differ, it has all the
                values as one vector.
  SOURCE.shapes.npy
                Only if the shapes differ: int64 of (examples, rank). In NumPy,
                np.split(values, np.cumsum(shapes.prod(axis=1))[:-1]) gives each
                example's values, to reshape by its row of the shapes.
  keys.txt      A line for each example, with its path or row number. A line
                break in a name is written \n or \r, a backslash \\, and
                anything else that cannot be printed as in \x1b.

The files take their names only when all are complete, so a run that fails
leaves an earlier export as it was. An export of the same sources is replaced.
An export of other sources, or a file of your own under one of those names, is
an error. NumPy's files have no bfloat16, so cast such a source to float32.

Examples:
  headrace export dogs-vs-cats/train --pipeline 'resize(64,64)' --out small
  headrace export dogs-vs-cats/train --pipeline 'random_resized_crop(64,64)' \
      --shuffle --epochs 2 --out crops
)";

inline constexpr const char* transformers_footer = R"(
JSON keys:
  transformers  A list of {name, class, group, summary, details, example,
                options}. details is Markdown, and example is pipeline text.
    options       A list of {name, type, default}. default is pipeline text,
                  empty if the option is unset, and null if it is required.

Examples:
  headrace transformers
  headrace transformers random_resized_crop
  headrace transformers dino
)";

inline constexpr const char* devices_footer = R"(
JSON keys:
  instruction_set, cores
                What the CPU's kernels use, and the cores that they may use.
  gpus          A list of {device, name, memory_bytes, compute_capability,
                problem}. problem is empty if a trainer can use that GPU.
  why_no_gpus   The reason, if that list is empty.
  checks        With --check, a list of {name, ran_on, values, failure}. failure
                is empty if all of the values that were compared agree.

Examples:
  headrace devices
  headrace devices --json
)";

}  // namespace headrace::cli
