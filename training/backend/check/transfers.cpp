#include <array>

#include "training/backend/check/trial.h"

namespace headrace::detail::check {
namespace {

constexpr std::size_t trial_channels = 3;

/// Part of a batch, whose features are bytes if the back end takes those.
struct LoadedPart {
  LoadedPart(Trial& trial, std::size_t examples, std::size_t pixels)
      : run(pixels),
        tables(trial.noise(trial_channels * 256)),
        bytes(examples * trial_channels * pixels),
        targets(trial.noise(examples)),
        features_copy(trial.operand(1, bytes.size())),
        targets_copy(trial.operand(1, examples)) {
    for (std::size_t place = 0; place < bytes.size(); ++place) {
      bytes[place] = trial.below(256);
      features.push_back(tables[place / run % trial_channels * 256 + bytes[place]]);
    }
  }

  BatchView view(bool as_bytes) const {
    const SourceView source =
        as_bytes ? SourceView{.as_bytes = {bytes, tables, run}} : SourceView{features};
    return {targets.size(), {source}, {targets}};
  }

  std::size_t run;
  std::vector<float> tables;
  std::vector<std::uint8_t> bytes;
  std::vector<float> features;
  std::vector<float> targets;
  Operand features_copy;
  Operand targets_copy;
};

void expect_values(Trial& trial, std::string_view what, const Operand& copy,
                   const std::vector<float>& values) {
  trial.expect(what, copy,
               [&](std::size_t /*row*/, std::size_t place) { return Estimate{values[place]}; });
}

/// Many batches are loaded before any is looked at, so that a buffer used again too soon shows.
void check_loads(Trial& trial, std::size_t pixels) {
  Backend& backend = trial.backend();
  std::vector<LoadedPart> parts;
  parts.reserve(16);
  for (std::size_t part = 0; part < 16; ++part) parts.emplace_back(trial, 4 - part % 2, pixels);
  for (std::size_t first = 0; first < parts.size(); first += 2) {
    std::array views = {parts[first].view(backend.prefers_bytes()),
                        parts[first + 1].view(backend.prefers_bytes() && first % 4 == 0)};
    backend.load(views);
    for (std::size_t each = 0; each < views.size(); ++each) {
      const std::span features = views[each].inputs[0].values;
      const std::span targets = views[each].targets.values;
      const LoadedPart& part = parts[first + each];
      backend.copy_bytes(features.data(), features.size_bytes(), part.features_copy.data());
      backend.copy_bytes(targets.data(), targets.size_bytes(), part.targets_copy.data());
    }
  }
  for (const LoadedPart& part : parts) {
    expect_values(trial, "a loaded feature", part.features_copy, part.features);
    expect_values(trial, "a loaded target", part.targets_copy, part.targets);
  }
}

/// Many arrays are uploaded before any is looked at, so that a buffer used again too soon shows.
void check_uploads(Trial& trial) {
  std::vector<Operand> arrays;
  while (arrays.size() < 10) arrays.push_back(trial.operand(1, 5));
  for (const Operand& array : arrays) expect_values(trial, "an upload", array, array.values);
}

}  // namespace

void check_transfers(Trial& trial) {
  check_uploads(trial);
  for (const std::size_t pixels : trial.cases<std::size_t>({1, 200}, {30000})) {
    check_loads(trial, pixels);
  }
  for (const std::size_t count : trial.cases<std::size_t>({0, 1, 3000}, {2500000})) {
    Operand array = trial.operand(1, count);
    expect_values(trial, "an uploaded value", array, array.values);
    trial.backend().fill(0.25F, {array.data(), count});
    expect_values(trial, "fill", array, std::vector<float>(count, 0.25F));
    array.buffer = trial.backend().allocate(count);
    expect_values(trial, "new memory", array, std::vector<float>(count));
  }
}

}  // namespace headrace::detail::check
