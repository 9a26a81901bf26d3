// Any bytes are refused with a message, or are a bundle that is written back alike and whose parts are safe to use.
#include <algorithm>
#include <cstdlib>

#include "planish/effect_states.h"
#include "shader/prepare.h"
#include "shader/serial/bundle_contents.h"

namespace {

using namespace planish;

void use_bundle(std::span<const std::byte> bytes) {
    const Result<Bundle> bundle = Bundle::parse(bytes);
    if (!bundle) return bundle.error().message.empty() ? std::abort() : void();
    const std::vector<std::byte> written = bundle->bytes();
    if (Bundle::parse(written, "", BundleChecks::checksum).value().bytes() != written) std::abort();

    const Declarations& file = bundle->declarations();
    for (const Parameter& parameter : file.parameters) (void)decode_sampler(file, parameter);
    for (const Technique& technique : file.techniques) {
        for (const Pass& pass : technique.passes) (void)decode_pass(file, pass);
    }
    for (const EntryPoint& entry_point : file.entry_points) {
        const Result<ShaderCode> code = bundle->shader(entry_point);
        if (!code || code->native) continue;
        const ShaderCode canonical = canonicalise(*code).code;
        if (!find_prebuilt(canonical, {.emulate = true})) (void)to_msl(canonical, {.emulate = true});
    }
    (void)bundle->program();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const auto bytes = std::as_bytes(std::span(data, size));
    (void)Bundle::parse(bytes, "", BundleChecks::checksum);
    // No mutation would get past the checksum, so the header is made anew, as a forger would make it.
    use_bundle(serial::seal_bundle(bytes.subspan(std::min<size_t>(size, 32))));
    return 0;
}
