#pragma once

#include <memory>
#include <span>
#include <vector>

#include "headrace/loader.h"
#include "src/loader/block_buffer.h"
#include "src/loader/task.h"
#include "src/plan/source_loader.h"

namespace headrace::detail {

/// Takes one example from the reader or the cache through a stream's first segment, into its row.
/// Any threads may use it.
class ExampleMaker {
 public:
  /// An example's records are those for its gates, and then those for its row.
  enum class Part { gates, row };

  ExampleMaker(const BatchSetting& setting, const LoaderOptions& options);

  /// Fills in one part of `records`, and returns the bytes read.
  std::uint64_t fetch(Part part, const PlacedExample& example, Fetch::Waiting waiting,
                      Scratch& scratch, Route& route, std::vector<Loaded>& records) const;

  bool has_gates() const { return gate_sources_ > 0; }
  bool passes_gates(const PlacedExample& example, std::span<const Loaded> records,
                    Workspace& workspace) const;

  void fill_row(PendingBatch& batch, std::size_t row, const PlacedExample& example,
                std::span<const Loaded> records, Workspace& workspace) const;

  /// For the sources that a batch can have as bytes.
  const ByteTables& byte_tables() const { return byte_tables_; }

  /// Whether one example may take far longer than the rest.
  bool is_uneven() const { return is_uneven_; }

  StoredForm stored_form(const PlacedExample& example, std::span<const Loaded> records) const;

  /// Fills in the plan and the cache's size.
  void report(Profile& profile) const;

  /// Fills in what the cache could keep.
  void describe(Situation& situation) const;

 private:
  void run(const SourceLoader& source, const Loaded& loaded, const PlacedExample& example,
           Workspace& workspace, Destination destination) const;

  const BatchSetting& setting_;
  const StreamDescription& stream_;
  const Segment& segment_;
  std::unique_ptr<Cache> cache_;
  std::unique_ptr<BlockBuffer> blocks_;
  /// One for each record.
  std::vector<SourceLoader> sources_;
  std::size_t gate_sources_ = 0;
  /// One for each of a row's sources, without its table if that is in `byte_tables_`.
  std::vector<SourceLoader> byte_sources_;
  ByteTables byte_tables_;
  bool is_uneven_ = false;
};

}  // namespace headrace::detail
