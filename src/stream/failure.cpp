#include "src/stream/failure.h"

#include "src/base/core/faults.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

template <typename Exception>
Failure examples_own(const Reader& reader, std::size_t index, std::string_view message) {
  const Exception error(
      fmt::format("{}; to leave it out, set on_error to skip (--on-error skip)", message));
  return {std::make_exception_ptr(error), bad_example(reader, index, message)};
}

}  // namespace

BadExample bad_example(const Reader& reader, std::size_t index, std::string_view message) {
  const std::string prefix = reader.origin(index) + ": ";
  if (message.starts_with(prefix)) message.remove_prefix(prefix.size());
  return {reader.key(index), std::string(message)};
}

Failure current_failure(const Reader& reader, std::size_t index) {
  try {
    throw;
  } catch (const BadImage& cause) {
    const std::string message = fmt::format("{}: {}", reader.origin(index), cause.what());
    return examples_own<DataError>(reader, index, message);
  } catch (const UserCodeError&) {
    return {std::current_exception()};
  } catch (const DataError& error) {
    return examples_own<DataError>(reader, index, error.what());
  } catch (const LastingIoError& error) {
    return examples_own<IoError>(reader, index, error.what());
  } catch (...) {
    return {std::current_exception()};
  }
}

}  // namespace headrace::detail
