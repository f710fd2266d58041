// The targets for text and for saved runs.

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "headrace/printable.h"
#include "headrace/sizes.h"
#include "headrace/train.h"
#include "src/base/text/calls.h"
#include "tests/fuzz/checksums.h"
#include "tests/fuzz/targets.h"

namespace headrace::fuzz {
namespace {

template <typename Parse>
auto parse_and_read_back(std::string_view input, const Parse& parse) {
  auto parsed = parse(input);
  const std::string text = to_string(parsed);
  try {
    require(to_string(parse(text)) == text, "what is printed reads back the same");
  } catch (const Error& error) {
    require(false, error.what());
  }
  return parsed;
}

/// Whether a number in it could be a size that is allowed, and costly.
bool has_large_size(const detail::Value& value) {
  const auto has_one = [](const detail::Call& call) {
    return std::ranges::any_of(call.arguments, has_large_size, &detail::Argument::value);
  };
  const double size = std::abs(value.number);
  return (size > 64 && size < 0x1p40 && size == std::round(size)) ||
         std::ranges::any_of(value.items, has_large_size) ||
         std::ranges::any_of(value.calls, has_one);
}

bool is_cheap_to_run(std::string_view text) {
  const std::vector<detail::Call> calls = detail::parse_calls({"text", text});
  for (const detail::Call& call : calls) {
    if (std::ranges::any_of(call.arguments, has_large_size, &detail::Argument::value)) return false;
  }
  return calls.size() <= 8;
}

/// Pictures of two sizes, in two classes.
const Dataset& pictures() {
  static const Dataset dataset = [] {
    write_file("pictures/cat/0.pgm", "P5 9 6 255\n" + std::string(54, 'a'));
    const auto last = write_file("pictures/dog/1.pgm", "P5 5 8 255\n" + std::string(40, 'z'));
    return open(last.parent_path().parent_path());
  }();
  return dataset;
}

const Dataset& grey_squares() {
  static const Dataset dataset =
      ArrayDataset({{"features", Tensor(DType::uint8, {8, 1, 2, 2})},
                    {"targets", Tensor(std::vector<std::int64_t>{0, 1, 0, 1, 0, 1, 0, 1}, {8})}},
                   {.classes = {"no", "yes"}});
  return dataset;
}

const Dataset& small_table() {
  static const Dataset dataset =
      open(write_file("table.csv", "size,color,cost\n1,red,0.5\n2.5,blue,1.5\n?,,9.25\n4,red,1\n"));
  return dataset;
}

/// A picture with every kind of annotation.
const Dataset& annotated_picture() {
  const auto rows = [](DType dtype, const Shape& shape) {
    return RaggedTensor::from_rows({Tensor(dtype, shape)});
  };
  static const Dataset dataset = ArrayDataset(
      {{"features", Tensor(DType::uint8, {1, 3, 6, 9})},
       {"mask", Tensor(DType::uint8, {1, 6, 9})},
       {"depth", Tensor(DType::uint16, {1, 6, 9})},
       {"boxes", RaggedTensor::from_rows({Tensor(std::vector{0, 0, 2, 2, 3, 1, 9, 6}, {2, 4})})},
       {"labels", rows(DType::int64, {2})},
       {"masks", rows(DType::uint8, {2, 6, 9})},
       {"points", Tensor(DType::float32, {1, 3, 2})}});
  return dataset;
}

void run_one_batch(const Dataset& dataset, const Pipeline& pipeline, bool is_cheap) {
  if (!is_cheap) return void(DataStream(dataset, SequentialScheme{2}) | pipeline);
  const Pipeline fitted = parse_and_read_back(to_string(fit(pipeline, dataset)), parse_pipeline);
  Loader(DataStream(dataset, SequentialScheme{2}) | fitted,
         {.workers = 1, .memory_budget = most_scratch})
      .begin();
}

/// With every source that a model could read.
void train_one_step(const Model& model, TrainerOptions options, bool has_pictures = false) {
  const Tensor ids(std::vector<std::int64_t>{0, 1, 2, 1}, {2, 2});
  const Tensor values(std::vector<float>{1, -2, 0.5, 3}, {2, 2});
  const Batch batch({{"features", has_pictures ? Tensor(DType::float32, {2, 3, 4, 4}) : values},
                     {"categories", ids},
                     {"wide", ids},
                     {"wide_weights", values},
                     {"targets", ids[0]}});
  Schema schema = ArrayDataset(batch.sources(), {.classes = {"no", "yes"}}).schema();
  schema.sources[1].id_count = schema.sources[2].id_count = 3;
  options.threads = 1;
  Trainer(model, schema, options).step(batch);
}

RunOptions small_run(const std::filesystem::path& folder) {
  return {.folder = folder,
          .resume = true,
          .cache_bytes = 0,
          .trainer = {.threads = 1},
          .loader = {.workers = 1, .memory_budget = most_scratch}};
}

/// After one epoch on `grey_squares`, with all the notes that a run writes.
const Checkpoint& finished_run() {
  static const Checkpoint saved = [] {
    RunOptions options = small_run(write_file("first-run/empty", "").parent_path());
    options.settings = {LinearModel(), parse_pipeline("scale_and_shift(1/255, 0) | flatten")};
    options.settings.optimizer = Adam();
    options.settings.epochs = 1;
    options.settings.batch_size = 4;
    options.valid_fraction = 0.25;
    Run(grey_squares(), options).train();
    return load_checkpoint(options.folder / checkpoint_file);
  }();
  return saved;
}

/// A line "NAME=TEXT" sets a note, and one without "=" removes the notes whose names start so.
Checkpoint with_notes(Checkpoint saved, std::string_view lines) {
  while (!lines.empty()) {
    std::string_view text = take_until(lines, "\n");
    if (text.find('=') == std::string_view::npos) {
      const auto is_named = [&](const auto& note) { return note.first.starts_with(text); };
      if (std::erase_if(saved.notes, is_named) == 0) throw UsageError("no note has that name");
      continue;
    }
    const std::string name(take_until(text, "="));
    if (name.ends_with("pipeline") && !is_cheap_to_run(text)) throw UsageError("it is too costly");
    (name == "loader_state" ? saved.loader_state : saved.notes[name]) = text;
  }
  return saved;
}

}  // namespace

void fuzz_short_text(std::string_view input) {
  const auto is_control = [](unsigned char unit) { return unit < ' ' || unit == 0x7f; };
  const std::string shown = printable_text(input);
  require(std::ranges::none_of(shown, is_control), "printable text has no control character");
  require(printable_text(shown) == shown, "printable text is shown as it is");
  // This throws for text that is not UTF-8.
  std::ignore = nlohmann::json(unicode_text(input)).dump();
  parse_size("size", input);
}

void fuzz_pipeline(std::string_view input) {
  const Pipeline pipeline = parse_and_read_back(input, parse_pipeline);
  parse_and_read_back(to_string(pipeline.for_evaluation()), parse_pipeline);
  bool is_taken = false;
  for (const Dataset* dataset : {&annotated_picture(), &pictures(), &small_table()}) {
    try {
      run_one_batch(*dataset, pipeline, is_cheap_to_run(input));
      is_taken = true;
    } catch (const Error&) {
      if (dataset == &small_table() && !is_taken) throw;
    }
  }
}

// The first byte says which of training's texts the rest is: an optimizer, a schedule, a model of
// pictures, or else a model of vectors.
void fuzz_model(std::string_view input) {
  const std::string_view text = input.substr(input.empty() ? 0 : 1);
  if (input.starts_with('o')) {
    train_one_step(LinearModel(), {.optimizer = parse_and_read_back(text, parse_optimizer)});
  } else if (input.starts_with('s')) {
    const auto parse = [](std::string_view it) { return parse_learning_rate_schedule(it, 9); };
    train_one_step(LinearModel(), {.learning_rate_schedule = parse_and_read_back(text, parse)});
  } else {
    const Model model = parse_and_read_back(text, parse_model);
    if (is_cheap_to_run(text)) train_one_step(model, {}, input.starts_with('p'));
  }
}

void fuzz_checkpoint(std::string_view input) {
  const auto path = write_file("checkpoint", with_checkpoint_checksum(std::string(input)));
  const Checkpoint saved = load_checkpoint(path);
  save_checkpoint(saved, path);
  const Checkpoint again = load_checkpoint(path);
  require(again.weights == saved.weights && again.optimizer_state == saved.optimizer_state &&
              again.schema == saved.schema && again.notes == saved.notes,
          "a checkpoint reads back the same");

  // A model's size follows from its text and its schema.
  const auto is_small = [](const SourceSpec& spec) {
    return spec.id_count < 1000 &&
           std::ranges::all_of(spec.shape, [](std::int64_t length) { return length < 100; });
  };
  if (!is_cheap_to_run(saved.model) || !std::ranges::all_of(saved.schema.sources, is_small)) return;
  TrainerOptions options{.threads = 1, .loss = saved.loss};
  if (saved.model.starts_with("wide")) options.groups = {{"wide", Ftrl()}};
  Trainer trainer(parse_model(saved.model), saved.schema, options);
  restore(trainer, saved);
}

void fuzz_run_notes(std::string_view input) {
  const Checkpoint saved = with_notes(finished_run(), input);
  const auto folder = write_file("resumed-run/empty", "").parent_path();
  const RunOptions options = small_run(folder);
  save_checkpoint(saved, folder / checkpoint_file);
  Run(grey_squares(), options).train({.should_stop = [] { return true; }});

  SavedRun run(saved, {.threads = 1});
  run.open_options();
  run.predict(pictures(), {.batch_size = 2, .loader = options.loader});
  run.evaluate(run.held_out(grey_squares()), options.loader);
}

void fuzz_loader_state(std::string_view input) {
  // The runs that the samples' states are of.
  static Loader shuffled(
      DataStream(open(HEADRACE_SAMPLES "/version-1.hrp"), ShuffledScheme{2},
                 {.seed = 5, .on_error = OnError::skip}) |
          parse_pipeline(
              "resize(12, 12) | random_fixed_size_crop(4, 4) | scale_and_shift(1/255, 0)"),
      {.workers = 1, .memory_budget = most_scratch / 8});
  static Loader sharded(DataStream(open(HEADRACE_SAMPLES "/version-1.hrp"), SequentialScheme{2},
                                   {.seed = 5, .shard = {1, 2}, .on_error = OnError::skip}),
                        {.workers = 1, .memory_budget = most_scratch / 8});
  Loader& loader = input.find("sequential") == std::string_view::npos ? shuffled : sharded;
  loader.restore(input);
  const std::string state = loader.state();
  require(loader.begin() != Loader::end(), "a batch follows every place");
  loader.restore(state);
  require(loader.state() == state, "a state reads back the same");
}

}  // namespace headrace::fuzz
