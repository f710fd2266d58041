// Moves values between a grid and the panels of an `AxisMlp`. Highway includes this once for each
// instruction set.

#if defined(HEADRACE_PANELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_PANELS_INL_H
#undef HEADRACE_PANELS_INL_H
#else
#define HEADRACE_PANELS_INL_H
#endif

#include <algorithm>
#include <array>
#include <cstddef>

#include <hwy/highway.h>

#include "training/backend/cpu/grid_kernels.h"
#include "training/backend/cpu/lines_to_fetch.h"
#include "training/backend/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

/// Where a panel's vectors lie in a grid whose lines have `length` values.
class PanelPlaces {
 public:
  PanelPlaces(const AxisMlpTask& task, std::size_t panel, std::size_t length) : length_(length) {
    const std::size_t examples = task.input.columns;
    const std::size_t lines = task.mlp.grid.lines(task.mlp.axis);
    const std::size_t vectors_in_run = lines * (example_run / lanes);
    const bool is_along_channels = task.mlp.axis == DenseAxis::channels;
    row_step_ = is_along_channels ? examples : lines * examples;
    for (std::size_t part = 0; part < tile_vectors; ++part) {
      const std::size_t vector = panel * tile_vectors + part;
      if (vector >= lines * parts_in(examples, lanes)) break;
      const Stripe run = part_of(examples, example_run, vector / vectors_in_run);
      const std::size_t vectors_in_line = parts_in(run.size(), lanes);
      const std::size_t line = vector % vectors_in_run / vectors_in_line;
      const std::size_t example = run.begin + vector % vectors_in_run % vectors_in_line * lanes;
      parts_[part] = {line, example, examples - example,
                      line * (is_along_channels ? length : 1) * examples + example};
    }
  }

  /// The last panel may end with parts that have no examples.
  struct Part {
    std::size_t line = 0;
    std::size_t example = 0;
    std::size_t count = 0;
    std::size_t first = 0;
  };

  std::size_t length() const { return length_; }
  std::size_t row_step() const { return row_step_; }
  std::size_t first_place(std::size_t part) const { return parts_[part].first; }

  /// Calls `use(row, part, place in the grid, place in the panel)` for each vector.
  template <typename Use>
  HWY_INLINE void for_each(const Use& use) const {
    const auto is_whole = [](const Part& part) { return part.count >= lanes; };
    if (std::ranges::all_of(parts_, is_whole)) return for_each_vector<true>(use);
    for_each_vector<false>(use);
  }

 private:
  /// A loop that knows its vectors to be whole has no calls in it, and so keeps its registers.
  template <bool are_whole, typename Use>
  HWY_NOINLINE HWY_FLATTEN void for_each_vector(const Use use) const {
    std::array<Part, tile_vectors> parts = parts_;
    const std::size_t rows = length_;
    const std::size_t step = row_step_;
    for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (std::size_t part = 0; part < tile_vectors; ++part) {
        if (are_whole) parts[part].count = lanes;
        use(row, parts[part], parts[part].first + row * step, row * panel_width + part * lanes);
      }
    }
  }

  std::size_t length_;
  std::size_t row_step_;
  std::array<Part, tile_vectors> parts_{};
};

/// Lanes without an example get zeros.
inline void fill_panel(const PanelPlaces& places, const float* grid, float* panel) {
  places.for_each([=](std::size_t /*row*/, const PanelPlaces::Part& part, std::size_t place,
                      std::size_t in_panel) HWY_ATTR {
    hn::Store(load_some(grid + place, part.count), tag, panel + in_panel);
  });
}

/// The input, after its norm if it has one.
inline void fill_input_panel(const AxisMlpTask& task, const PanelPlaces& places, float* panel) {
  if (!task.mlp.has_norm()) return fill_panel(places, task.input.data, panel);
  const LayerNorm norm = task.mlp.norm;
  const ConstMatrix input = task.input;
  const bool is_along_channels = task.mlp.axis == DenseAxis::channels;
  places.for_each([=](std::size_t row, const PanelPlaces::Part& part, std::size_t place,
                      std::size_t in_panel) HWY_ATTR {
    const std::size_t channel = is_along_channels ? row : part.line;
    const std::size_t moment = (is_along_channels ? part.line : row) * input.columns + part.example;
    const Vector distance = hn::Sub(load_some(input.data + place, part.count),
                                    load_some(norm.means + moment, part.count));
    const Vector standardised = hn::Mul(distance, load_some(norm.scales + moment, part.count));
    hn::Store(hn::MulAdd(standardised, hn::Set(tag, norm.weight[channel]),
                         hn::Set(tag, norm.bias[channel])),
              tag, panel + in_panel);
  });
}

/// Writes a panel to a grid, plus a bias for each row and the grid `addend`; both may be null.
inline void empty_panel(const PanelPlaces& places, const float* panel, const float* bias,
                        const float* addend, GradientPlace to) {
  places.for_each([=](std::size_t row, const PanelPlaces::Part& part, std::size_t place,
                      std::size_t in_panel) HWY_ATTR {
    Vector values = hn::Load(tag, panel + in_panel);
    if (bias != nullptr) values = hn::Add(values, hn::Set(tag, bias[row]));
    if (addend != nullptr) values = hn::Add(values, load_some(addend + place, part.count));
    put_some(values, part.count, to, place);
  });
}

/// `rows` is a whole number of vectors, and the length of the result's rows.
inline void transpose_panel(const float* panel, std::size_t rows, float* result) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    for (std::size_t column = 0; column < panel_width; column += lanes) {
      Vector square[lanes];
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        square[lane] = hn::Load(tag, panel + (row + lane) * panel_width + column);
      }
      transpose(square);
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        hn::Store(square[lane], tag, result + (column + lane) * rows + row);
      }
    }
  }
}

/// A panel's rows are too short and too far apart for the processor to fetch them ahead by itself.
inline void list_panel(const PanelPlaces& places, const float* grid, LinesToFetch& lines) {
  if (grid == nullptr) return;
  for (std::size_t part = 0; part < tile_vectors; part += LinesToFetch::floats_in_line / lanes) {
    lines.add(grid + places.first_place(part), places.length(), places.row_step());
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
