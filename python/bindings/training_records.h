#pragma once

// What the bindings of the trainer and of whole runs both convert.

#include "define.h"
#include "headrace/train.h"

namespace headrace::python {

/// For what Python holds as text, or as an object that prints as that text.
template <typename T, T (*parse)(std::string_view)>
struct ConvertText {
  static T in(nb::handle value, const char* name) {
    return parse(from_python<std::string>(nb::str(value), name));
  }
  static nb::object out(const T& value) { return to_python(to_string(value)); }
};

template <>
struct Convert<Loss> : ConvertText<Loss, parse_loss> {};
template <>
struct Convert<Model> : ConvertText<Model, parse_model> {};
template <>
struct Convert<Optimizer> : ConvertText<Optimizer, parse_optimizer> {};
template <>
struct Convert<StageSchedule> : ConvertText<StageSchedule, parse_stage_schedule> {};

template <>
struct Convert<LearningRateSchedule> {
  static LearningRateSchedule in(nb::handle value, const char* name) {
    return parse_learning_rate_schedule(from_python<std::string>(nb::str(value), name));
  }
};

template <>
struct Convert<Ranks> {
  static Ranks in(nb::handle value, const char* name) {
    return *from_python<std::shared_ptr<const Ranks>>(value, name);
  }
  static nb::object out(const Ranks& ranks) { return nb::cast(Own<Ranks>("ranks", ranks)); }
};

HEADRACE_RECORD(ParameterGroup, name, optimizer, learning_rate_multiplier);
HEADRACE_RECORD(StageOptions, devices, placement, microbatches, schedule, first_core);
HEADRACE_RECORD(TrainerOptions, optimizer, seed, threads, trace, loss, groups,
                learning_rate_schedule, max_gradient_norm, device, stages, ranks, label_smoothing,
                class_weights, tf32);
HEADRACE_RECORD(PhaseTime, name, device, seconds);
HEADRACE_RECORD(EpochReport, loss, examples, batches, seconds, wait_seconds, phases);
HEADRACE_RECORD(Checkpoint, weights, optimizer_state, model, loss, schema, pipeline, loader_state,
                notes);

}  // namespace headrace::python
