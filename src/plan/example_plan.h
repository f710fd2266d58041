#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/base/core/function_ref.h"
#include "src/plan/byte_table.h"
#include "src/plan/workspace.h"

namespace headrace::detail {

/// How some sources of an example are made from a segment's inputs. An example goes through
/// `fetch`, `draw`, `read` and `make`, in that order. It is immutable, and any threads may use it.
class ExamplePlan {
 public:
  struct Options {
    /// Leaves out the segment's steps from this one on.
    std::optional<std::size_t> step_count{};
    /// Whether the inputs are as the data has them, so that annotations must be checked and turned.
    bool takes_stored_data = true;
    /// Whether each packed image is read whole, to check all of its checksums.
    bool verifies = false;
    /// Whether damaged JPEGs are decoded, whatever their data set says.
    bool accepts_damage = false;
    /// The most that what is remembered of JPEG files may take.
    std::size_t entry_point_bytes = 0;
    /// When the results will be read: soon, or later if they are rows of a batch.
    NextRead next_read = NextRead::soon;
  };

  /// Where a result goes, and whether it goes as bytes that are still to be looked up.
  struct Target {
    std::byte* memory = nullptr;
    bool takes_bytes = false;
  };
  using Destination = FunctionRef<Target(std::size_t output, const Shape& shape)>;

  /// `segment` must outlive it, as must `cache`, which may be null.
  ExamplePlan(const Segment& segment, std::vector<SlotSpec> outputs, const Options& options,
              const Reader& reader, Cache* cache = nullptr);

  /// A plan cannot be copied, because its steps point to one another.
  ExamplePlan(const ExamplePlan&) = delete;
  ExamplePlan& operator=(const ExamplePlan&) = delete;
  ExamplePlan(ExamplePlan&&) = default;
  ExamplePlan& operator=(ExamplePlan&&) = default;
  ~ExamplePlan() = default;

  /// The stored sources that it uses. An example has a record for each.
  std::span<const PlanInput> inputs() const { return inputs_; }
  std::span<const SlotSpec> outputs() const { return outputs_; }

  /// Gets each record from the cache or the reader; of a packed image, only the header.
  /// This and `read` are false if a record is `Pending`.
  bool fetch(const PlacedExample& example, const Fetch& fetch, std::span<Loaded> records) const;

  /// Reads the headers, and takes every step that needs no pixels: it makes the choices and draws
  /// each view's route. That tells which window of each image is needed.
  void draw(const PlacedExample& example, std::span<const Loaded> records, Scratch& scratch,
            ExampleState& state) const;

  /// Reads the bytes under the windows that `draw` found, where they are still unread.
  bool read(const Fetch& fetch, const ExampleState& state, std::span<Loaded> records) const;

  /// Decodes each image once, takes the other steps, and writes each output. It uses up what `draw`
  /// left in the workspace.
  void make(const PlacedExample& example, std::span<const Loaded> records, Workspace& workspace,
            Destination destination) const;

  /// Makes the outputs as new tensors, which the workspace counts.
  Example make(const PlacedExample& example, std::span<const Loaded> records,
               Workspace& workspace) const;

  /// Whether any step is not fused, so that one example may take far longer than the rest.
  bool has_plain_steps() const;

  /// For each input, the last step whose result a cache could keep, if there is one.
  std::vector<const PlacedStep*> prefix_ends() const;

  /// The lookup table that an output goes through last, if a `Target` can leave that out.
  std::optional<ByteTable> byte_table(std::size_t output) const;

  /// How an output is made, as in "features: fused(resize | flatten), then mapping".
  std::string describe(std::size_t output) const;

 private:
  void keep_needed_steps(std::size_t step_count);
  void add_input(std::size_t slot, const Reader& reader);
  void add_cache_places(const Reader& reader, Cache& cache);
  void remember_checks(const Reader& reader);
  void find_fusions();

  /// The last step of the deterministic ones at a slot's front that moves pixels; or null.
  const PlannedStep* prefix_end(std::size_t slot) const;

  /// The steps that lead to an output, with those from before it became a view.
  std::vector<const PlannedStep*> steps_for(std::size_t output) const;

  void start_sources(const PlacedExample& example, std::span<const Loaded> records,
                     Scratch& scratch, ExampleState& state) const;
  void find_windows(ExampleState& state) const;
  void decode(std::span<const Loaded> records, Workspace& workspace) const;
  bool fetch_inputs(const PlacedExample& example, const Fetch& fetch, bool may_use_cache,
                    std::span<Loaded> records) const;
  void fill_cache(const PlacedExample& example, std::span<const Loaded> records,
                  Workspace& workspace) const;

  const Segment* segment_;
  Options options_;
  /// Null unless there is a cache with room.
  DeterminismCheck* determinism_ = nullptr;
  std::vector<PlanInput> inputs_;
  std::vector<PlannedStep> steps_;
  std::vector<SlotSpec> outputs_;
  /// The segment's slots that the plan uses.
  std::vector<std::size_t> slots_;
};

/// Makes the sources that a gate looks at, for an example that its plan has drawn, and asks it.
bool passes_gate(const PlacedGate& gate, const ExamplePlan& plan, const PlacedExample& example,
                 std::span<const Loaded> records, Workspace& workspace);

}  // namespace headrace::detail
