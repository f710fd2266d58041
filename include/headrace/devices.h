#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

struct GpuDescription {
  /// As `TrainerOptions::device` spells it: "cuda:0".
  std::string device{};
  std::string name{};
  std::size_t memory_bytes = 0;
  /// As in "9.0".
  std::string compute_capability{};
  /// Why a trainer cannot use it; empty if one can.
  std::string problem{};
};

struct Devices {
  /// What the CPU's kernels use, such as "AVX2".
  std::string instruction_set{};
  /// The cores that the process may use.
  std::size_t cores = 0;
  std::vector<GpuDescription> gpus{};
  /// The reason that `gpus` is empty, if it is.
  std::string why_no_gpus{};
};

/// Lists what a trainer can run on. It loads NVIDIA's driver, if that is installed, but takes none
/// of a GPU's memory.
Devices list_devices();

/// How one group of the trainer's kernels compares with plain loops.
struct KernelCheck {
  std::string name{};
  /// A GPU, such as "cuda:0", or one of the CPU's instruction sets, such as "AVX2".
  std::string ran_on{};
  /// How many results were compared.
  std::size_t values = 0;
  /// The first that was off by more than rounding explains, or the device's error; empty if
  /// neither.
  std::string failure{};
};

/// Runs all of the trainer's kernels on a device, which is named as in `TrainerOptions::device`: on
/// the CPU, once with each instruction set that it has. On a GPU it also compares a `Trainer` with
/// one on the CPU. A device that is not there is an `Error`.
std::vector<KernelCheck> check_device(std::string_view device);

}  // namespace headrace
