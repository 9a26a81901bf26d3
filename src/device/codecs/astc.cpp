#include "device/codecs/astc.h"

#ifdef PLANISH_HAS_ASTCENC
#include <astcenc.h>

#include <memory>
#include <utility>
#include <vector>
#endif

namespace planish::device {

#ifdef PLANISH_HAS_ASTCENC
namespace {

/// A context takes milliseconds to make and megabytes to keep, and serves one thread.
astcenc_context* context_for(const AstcKind& kind) {
    constexpr size_t most_kept = 4;
    using Owner = std::unique_ptr<astcenc_context, decltype(&astcenc_context_free)>;
    thread_local std::vector<std::pair<AstcKind, Owner>> kept;
    for (const auto& [known, context] : kept) {
        if (known == kind) return context.get();
    }
    if (kept.size() == most_kept) kept.erase(kept.begin());
    astcenc_config config;
    astcenc_context* context = nullptr;
    if (astcenc_config_init(kind.srgb ? ASTCENC_PRF_LDR_SRGB : ASTCENC_PRF_LDR, kind.block_width, kind.block_height, 1,
                            ASTCENC_PRE_FASTEST, ASTCENC_FLG_DECOMPRESS_ONLY, &config) != ASTCENC_SUCCESS ||
        astcenc_context_alloc(&config, 1, &context) != ASTCENC_SUCCESS)
        return nullptr;
    kept.emplace_back(kind, Owner(context, astcenc_context_free));
    return context;
}

}  // namespace

bool can_decode_astc() {
    return true;
}

bool decode_astc(const AstcKind& kind, std::span<const std::byte> blocks, uint32_t width, uint32_t height,
                 std::byte* texels) {
    astcenc_context* context = context_for(kind);
    void* slices[] = {texels};
    astcenc_image image{width, height, 1, ASTCENC_TYPE_U8, slices};
    const astcenc_swizzle unchanged{ASTCENC_SWZ_R, ASTCENC_SWZ_G, ASTCENC_SWZ_B, ASTCENC_SWZ_A};
    const auto* data = reinterpret_cast<const uint8_t*>(blocks.data());
    return context && astcenc_decompress_reset(context) == ASTCENC_SUCCESS &&
           astcenc_decompress_image(context, data, blocks.size(), &image, &unchanged, 0) == ASTCENC_SUCCESS;
}
#else
bool can_decode_astc() {
    return false;
}

bool decode_astc(const AstcKind& /*kind*/, std::span<const std::byte> /*blocks*/, uint32_t /*width*/,
                 uint32_t /*height*/, std::byte* /*texels*/) {
    return false;
}
#endif

}  // namespace planish::device
