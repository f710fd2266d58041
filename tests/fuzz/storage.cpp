// The targets for what remote storage and the disk cache parse. None of them makes a request.

#include <fstream>

#include "datasets/common/files.h"
#include "src/system/remote/credential_process.h"
#include "src/system/remote/location.h"
#include "src/system/remote/range.h"
#include "src/system/remote/s3_listing.h"
#include "tests/fuzz/targets.h"
#include "tests/support/memory_storage.h"

namespace headrace::fuzz {
namespace {

using namespace detail;
namespace fs = std::filesystem;

/// Takes two bytes off the front.
std::size_t take_number(std::string_view& input) {
  if (input.size() < 2) throw UsageError("it is cut short");
  const auto number = load_little_endian<std::uint16_t>(bytes_of(input).data());
  input.remove_prefix(2);
  return number;
}

/// Of the only entry, the ledger or a user's claims.
fs::path cache_file(const fs::path& folder, char kind) {
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    const bool is_claims = path.parent_path().filename() == "users";
    const char own = path.filename() == "ledger" ? 'l' : is_claims ? 'c' : 'e';
    if (own == kind && is_regular_file(path)) return path;
  }
  throw UsageError("the cache has no such file");
}

}  // namespace

void fuzz_url(std::string_view input) {
  require(percent_decoded(percent_encoded(input)) == input, "escapes read back the same");
  percent_decoded(input);
  if (!is_url(input)) throw UsageError("it is no URL");
  const Url url = split_url(input);
  const Url again = split_url(url.with_secrets());
  require(again.with_secrets() == url.with_secrets(), "a URL reads back the same");
  const Location location = locate(input, std::make_shared<testing::MemoryStorage>());
  require(!split_url(location.path.native()).has_secrets(), "what is shown has no secrets");
  location.storage->describe(location.path);
}

// What starts with a brace is from a `credential_process`, and anything else is one of AWS's files.
void fuzz_aws_settings(std::string_view input) {
  if (input.starts_with('{')) return void(read_printed_credentials(input));
  if (read_aws_sections(input).empty()) throw DataError("it has no section");
}

void fuzz_s3_listing(std::string_view input) {
  for (const FolderEntry& entry : read_listing_page("s3://b/p", "p/", input).entries) {
    require(!entry.name.empty() && entry.name.find('/') == std::string::npos,
            "an entry is directly in its folder");
  }
}

// Each line is a reply to a request for bytes 4 to 11, as "STATUS;LENGTH;RANGE;ETAG;ENCODING;BODY".
void fuzz_http_range(std::string_view input) {
  std::size_t received = 0;
  const auto count = [&](std::string_view bytes) { received += bytes.size(); };
  const Resource resource{"object", nullptr};
  RangeReader reader(resource, std::nullopt, 4, 12, count);
  while (!input.empty()) {
    std::string_view line = take_until(input, "\n");
    HttpReply reply;
    reply.status = static_cast<int>(decimal_number(take_until(line, ";")).value_or(0) % 1000);
    for (std::string* header :
         {&reply.content_length, &reply.content_range, &reply.etag, &reply.content_encoding}) {
      *header = take_until(line, ";");
    }
    if (!reply.is_success()) {
      reader.adapt_to(reply);
      continue;
    }
    bool wants_more = reader.begin(reply);
    while (wants_more && !line.empty()) wants_more = reader.take(take_until(line, ";"));
    require(received <= 8 && reader.progress() == 4 + received, "no more comes than was asked for");
    if (reader.finish(reply)) return;
    reader.headers();
  }
  throw IoError("the replies end early");
}

// The input is damage: a letter for the file, its new size, a place, and the bytes to write there.
void fuzz_disk_cache(std::string_view input) {
  const fs::path folder = write_file("cache/empty", "").parent_path();
  fs::remove_all(folder);
  std::string contents(10'000, '\0');
  for (std::size_t place = 0; place < contents.size(); ++place) {
    contents[place] = static_cast<char>(place % 251);
  }
  const auto original = std::make_shared<testing::MemoryStorage>();
  original->put("mem://bucket/file", contents);
  const auto read_through_a_new_cache = [&] {
    const auto cached = with_disk_cache(original, {.bytes = 1_MiB, .folder = folder});
    // After a listing, the entry alone says how large the file is.
    cached->list("mem://bucket");
    const auto file = cached->open_whole("mem://bucket/file");
    require(read_text(*file, 0, file->size()) == contents, "damage to the cache changes no byte");
  };
  read_through_a_new_cache();

  const fs::path damaged = cache_file(folder, input.empty() ? ' ' : input.front());
  input.remove_prefix(1);
  fs::resize_file(damaged, take_number(input));
  std::fstream file(damaged, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(take_number(input)));
  file << input << std::flush;
  try {
    read_through_a_new_cache();
  } catch (const Error& error) {
    require(false, error.what());
  }
}

}  // namespace headrace::fuzz
