#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "headrace/account.h"
#include "headrace/error.h"
#include "headrace/loader.h"

namespace headrace {

struct InspectOptions {
  /// The threads that decode; 0 means one for each core.
  std::size_t workers = 0;
  /// The bytes of work in flight; 0 means what a `Loader` would take.
  std::size_t memory_budget = 0;
  /// Called on the calling thread after each example; what it throws ends the inspection.
  std::function<void(std::size_t examples_done)> on_progress{};
};

/// What the good examples hold under one name.
struct SourceReport {
  SourceSpec spec{};
  /// The least, median and greatest length of each axis by itself, with images upright. They are
  /// empty if the lengths vary and no example is good.
  Shape smallest{};
  Shape median{};
  Shape largest{};
  /// How many are image files of each format, such as "JPEG". Arrays are not counted.
  std::map<std::string, std::size_t> formats{};
  /// How many are turned or mirrored by their EXIF orientation.
  std::size_t reoriented = 0;
};

/// What the good rows hold in one of a table's columns.
struct ColumnReport {
  std::string name{};
  /// Whether the column holds text, and not numbers.
  bool is_text = false;
  bool is_target = false;
  std::size_t missing = 0;
  /// The number of different values. Counting stops at a limit, past which it `has_more`.
  std::size_t distinct = 0;
  bool has_more = false;
  /// The range of a column of numbers; nothing for text and for classes.
  std::optional<double> smallest{};
  std::optional<double> largest{};
};

struct InspectReport {
  /// The number of examples, with the bad ones.
  std::size_t examples = 0;
  /// The class names, in label order.
  std::vector<std::string> classes{};
  /// The number of good examples in each class. Empty unless every example has one class.
  std::vector<std::size_t> examples_per_class{};
  std::vector<SourceReport> sources{};
  /// The examples that could not be read, in the data set's order.
  std::vector<BadExample> bad{};
  /// A table's columns, in the file's order.
  std::vector<ColumnReport> columns{};
  /// What opening understood. The report's text leaves it out.
  Account account{};
};

/// Reads every example and decodes all of every image, in parallel and within the budget. What
/// cannot be read or decoded is reported, not thrown.
InspectReport inspect(const Dataset& dataset, const InspectOptions& options = {});

/// Writes the report for people, with names made safe for a terminal.
std::ostream& operator<<(std::ostream& out, const InspectReport& report);

struct ContactSheetOptions {
  /// The most examples that are shown.
  std::size_t examples = 48;
  std::size_t columns = 8;
  /// The side of the square that each image is fitted into, in pixels.
  std::size_t cell_size = 128;
  /// The source to show; empty means the first that holds images.
  std::string source{};
  LoaderOptions loader{};
};

/// A PNG file of a stream's first examples, each with its masks, boxes, label, size and key.
/// Flattened images get their shape back, and values other than bytes are stretched to fit. A
/// stream without images is a `UsageError`, and a bad example throws as it does in a loader.
std::vector<std::uint8_t> contact_sheet(const DataStream& stream,
                                        const ContactSheetOptions& options = {});

}  // namespace headrace
