/// The faults of Apple's drivers that only some GPUs or systems have. README.md lists all that were considered.
#pragma once

#include <cstdint>

namespace planish::backend::metal {

enum class Vendor : uint8_t { apple, intel, amd };

/// Each comment names its source: a numbered workaround of KosmicKrisp, a toggle of Dawn, or a feature of ANGLE or
/// MoltenVK.
struct Workarounds {
    /// `macos` is the system's major version.
    Workarounds(Vendor vendor, int macos)
        : one_compiler(macos < 27),
          limit_working_set(macos == 26),
          placeholder_fragment(vendor == Vendor::intel),
          stage_small_mips(vendor == Vendor::intel),
          draw_large_integer_clears(vendor == Vendor::intel),
          draw_depth_copies(vendor == Vendor::intel),
          upload_packed_floats_as_words(vendor != Vendor::apple),
          clears_round_down(vendor == Vendor::amd),
          mask_replaces_alpha(vendor != Vendor::apple) {}

    /// Two MTL4Compilers in use at once corrupt the heap. KosmicKrisp 11.
    bool one_compiler;
    /// Making more than recommendedMaxWorkingSetSize resident panics the kernel. KosmicKrisp 20.
    bool limit_working_set;
    /// A pipeline with no fragment function writes wrong depth. Dawn's UsePlaceholderFragmentInVertexOnlyPipeline.
    bool placeholder_fragment;
    /// Drawing to mip 2 or later of R8Unorm or RG8Unorm fails. Dawn's MetalRenderR8RG8UnormSmallMipToTempTexture.
    bool stage_small_mips;
    /// A clear to an integer beyond 2^24 gives another value. Dawn's ApplyClearBigIntegerColorValueWithDraw.
    bool draw_large_integer_clears;
    /// Passes do not see depth that was blitted from a buffer, and a blit of depth misses all but the first mip and
    /// layer. Dawn's UseBlitForBufferToDepthTextureCopy and UseBlitForDepthTextureToTextureCopyToNonzeroSubresource.
    bool draw_depth_copies;
    /// A blit from a buffer to RG11B10Float fails. ANGLE's disable_staged_initialization_of_packed_texture_formats.
    bool upload_packed_floats_as_words;
    /// A clear of a normalized format rounds down, not to the nearest. MoltenVK's clearColorFloatRounding.
    bool clears_round_down;
    /// Alpha to coverage is ignored if the shader writes a sample mask. ANGLE's emulate_alpha_to_coverage.
    bool mask_replaces_alpha;
};

}  // namespace planish::backend::metal
