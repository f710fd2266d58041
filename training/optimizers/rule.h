#pragma once

// An optimizer is a rule: a small, trivially copyable struct with these members.
//
//   Options                     its public option struct
//   name                        what optimizer text calls it
//   parse(Arguments&)           the options that text gives
//   arguments(Options)          the arguments that `parse` reads back
//   check(Options)              throws a `UsageError` for bad options
//   Rule(Options, step)         the coefficients of one step, counted from 1
//   states()                    how many floats it keeps for each weight; they start at zero
//   (weight, gradient, state)   updates one weight
//
// The last is plain arithmetic on floats, which each back end compiles into loops of its own. It
// may use any of `State`, of which only the first `states()` are kept; the others read as zero.
// A rule's header must not include fmt, which nvcc cannot compile.

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#ifdef __CUDACC__
#define HEADRACE_ANY_DEVICE __host__ __device__
#else
#define HEADRACE_ANY_DEVICE
#endif

namespace headrace::detail {

inline constexpr std::size_t most_states = 2;

/// What an optimizer remembers about one weight.
using State = std::array<float, most_states>;

/// Throws a `UsageError` unless `value` is at least 0 and a float can hold it.
void check_not_negative(std::string_view optimizer, std::string_view option, double value);

/// Throws a `UsageError` unless `value` is in [0, 1).
void check_fraction(std::string_view optimizer, std::string_view option, double value);

/// Appends "option=value", unless `value` is the `usual` one.
void add_argument(std::vector<std::string>& arguments, std::string_view option, double value,
                  double usual);

}  // namespace headrace::detail
