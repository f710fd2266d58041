# A script that writes OUTPUT, in which `library_program` gives the bytes of the file PROGRAM.

file(READ ${PROGRAM} digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT} "#include <string_view>

namespace headrace::detail::fuel {

std::string_view library_program() {
  static const unsigned char bytes[] = {${bytes}};
  return {reinterpret_cast<const char*>(bytes), sizeof(bytes)};
}

}  // namespace headrace::detail::fuel
")
