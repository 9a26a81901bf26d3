# Writes OUTPUT, which names VERSION and a digest of the files that the file INPUTS lists.
file(READ ${INPUTS} inputs)
set(digests "")
foreach(input IN LISTS inputs)
    file(SHA1 ${input} digest)
    string(APPEND digests ${digest})
endforeach()
string(SHA1 digest "${digests}")
string(SUBSTRING ${digest} 0 12 digest)
file(WRITE ${OUTPUT} "#include <string_view>

namespace planish::cache {
extern const std::string_view build_identity = \"${VERSION} (${digest})\";
}
")
