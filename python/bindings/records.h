#pragma once

// Plain structs come in from a dictionary or from any object with their fields, and go out as the
// package's class of the same name. Enumerations go by their values' names.

#include <array>
#include <string_view>
#include <utility>

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include "convert.h"
#include "headrace/headrace.h"

namespace headrace::python {

template <typename T>
struct Fields;

template <typename T>
struct Choices;

/// How one member of a struct is converted: by its type, unless it is listed below.
template <auto member>
struct Member {
  template <typename T>
  static void read(T& field, nb::handle value, const char* name) {
    field = from_python<T>(value, name);
  }
  static nb::object out(const auto& field) { return to_python(field); }
};

struct SizeMember {
  static void read(std::unsigned_integral auto& field, nb::handle value, const char* name) {
    field = size_from(value, name);
  }
  static nb::object out(std::size_t field) { return to_python(field); }
};

/// Text that may name options.
struct AdviceMember {
  static void read(std::string& field, nb::handle value, const char* name) {
    field = from_python<std::string>(value, name);
  }
  static nb::object out(const std::string& field) { return in_pythons_words(field); }
};

#define HEADRACE_MEMBER(member, Conversion) \
  template <>                               \
  struct Member<&member> : Conversion {}  // NOLINT(bugprone-macro-parentheses)
HEADRACE_MEMBER(DiskCacheOptions::bytes, SizeMember);
HEADRACE_MEMBER(InspectOptions::memory_budget, SizeMember);
HEADRACE_MEMBER(LoaderOptions::cache_bytes, SizeMember);
HEADRACE_MEMBER(LoaderOptions::memory_budget, SizeMember);
HEADRACE_MEMBER(PackOptions::memory_budget, SizeMember);
HEADRACE_MEMBER(TableOptions::memory_limit, SizeMember);
HEADRACE_MEMBER(BadExample::error, AdviceMember);
HEADRACE_MEMBER(PassedOver::remedy, AdviceMember);
HEADRACE_MEMBER(Verdict::advice, AdviceMember);
#undef HEADRACE_MEMBER

template <typename T>
  requires requires { Fields<T>::class_name; }
struct Convert<T> {
  static T in(nb::handle record, const char* name) {
    T result;
    Fields<T>::each(result, [&](const char* field, auto& value, auto member) {
      member.read(value, field_of(record, field, name), field);
    });
    return result;
  }
  static nb::object out(const T& record) {
    nb::dict fields;
    Fields<T>::each(record, [&](const char* field, const auto& value, auto member) {
      fields[field] = member.out(value);
    });
    return call(from_package(Fields<T>::class_name), nb::tuple(), fields);
  }
};

template <typename T>
  requires requires { Choices<T>::all; }
struct Convert<T> {
  static T in(nb::handle value, const char* name) {
    const auto given = from_python<std::string>(nb::str(value), name);
    std::string known;
    for (const auto& [word, choice] : Choices<T>::all) {
      if (word == given) return choice;
      known.append(known.empty() ? "" : ", ").append(word);
    }
    throw UsageError(std::string(name) + ": expected one of " + known + "; got '" + given + "'");
  }
  static nb::object out(T value) {
    for (const auto& [word, choice] : Choices<T>::all) {
      if (choice == value) return nb::str(word.data(), word.size());
    }
    throw Error("the Python package lacks a name for one of the library's values");
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEADRACE_EACH(Macro, data, ...) \
  BOOST_PP_SEQ_FOR_EACH(Macro, data, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))
#define HEADRACE_FIELD(_, Type, field) \
  visit(BOOST_PP_STRINGIZE(field), record.field, Member<&Type::field>());
#define HEADRACE_CHOICE(_, Type, choice) {BOOST_PP_STRINGIZE(choice), Type::choice},

#define HEADRACE_RECORD(Type, ...)                      \
  template <>                                           \
  struct Fields<Type> {                                 \
    static constexpr const char* class_name = #Type;    \
    static void each(auto& record, const auto& visit) { \
      HEADRACE_EACH(HEADRACE_FIELD, Type, __VA_ARGS__)  \
    }                                                   \
  }

#define HEADRACE_CHOICES(Type, ...)                                               \
  template <>                                                                     \
  struct Choices<Type> {                                                          \
    static constexpr auto all = std::to_array<std::pair<std::string_view, Type>>( \
        {HEADRACE_EACH(HEADRACE_CHOICE, Type, __VA_ARGS__)});                     \
  }

#define HEADRACE_HANDLE(Type) \
  template <>                 \
  struct Convert<Type> : ConvertHandle<Type> {}
// NOLINTEND(bugprone-macro-parentheses)

// Those that several files use.
HEADRACE_CHOICES(OnError, fail, skip, substitute);
HEADRACE_RECORD(BadExample, key, error);
HEADRACE_CHOICES(SourceKind, image, mask, depth, boxes, points, label, text, other, unknown);
HEADRACE_CHOICES(BoxFormat, xyxy, xywh, cxcywh, yxyx, relative_xyxy, relative_xywh, relative_cxcywh,
                 relative_yxyx);
HEADRACE_RECORD(SourceSpec, name, dtype, shape, is_padded, id_count, is_channels_last, columns,
                kind, belongs_to, box_format, is_upright);
HEADRACE_RECORD(Schema, sources, classes);
HEADRACE_RECORD(ClassFigures, name, precision, recall, f1, support);
HEADRACE_RECORD(ConfusionCell, actual, predicted, count);
HEADRACE_RECORD(Evaluation, loss, examples, accuracy, auc, top_k_accuracy, macro_f1, classes,
                confusion, rmse, mae, r2);
HEADRACE_RECORD(TargetScale, mean, deviation);
HEADRACE_HANDLE(Scheme);
HEADRACE_CHOICES(Remainder, keep, pad, drop, allow_empty);
HEADRACE_RECORD(Shard, rank, count, remainder);
HEADRACE_RECORD(StreamOptions, seed, shard, on_error, verify);
HEADRACE_RECORD(SlowExample, key, ms, stage);
HEADRACE_RECORD(BatchProfile, number, epoch, batches, seconds, examples, wait_ms, longest_wait_ms,
                ready_ms, consumer_ms, ready_batches, pending_reads, held_bytes, bytes_read,
                storage_reads, cache_hits, slowest);
HEADRACE_CHOICES(Cause, unknown, storage, decode, transformer, consumer, budget, dataset, loader);
HEADRACE_RECORD(ThroughputChange, batch, before, after, cause);
HEADRACE_RECORD(Verdict, cause, bottleneck, finding, advice, changes);
HEADRACE_RECORD(LoaderOptions, workers, memory_budget, cache_bytes, on_batch, on_collapse,
                on_bad_example, trace);
HEADRACE_HANDLE(Batch);
HEADRACE_HANDLE(DataStream);
HEADRACE_HANDLE(Dataset);
HEADRACE_HANDLE(Generator);
HEADRACE_HANDLE(Pipeline);

}  // namespace headrace::python
