#include "backend/vulkan/wide_depth.h"

#include <algorithm>

#include "backend/texels.h"

namespace planish::backend::vulkan {
namespace {

constexpr uint32_t band_bytes = 4 << 20, group_bytes = 64 * 4;

/// Vulkan's division is not exact, so 1 / (2^24 - 1) is taken as 2^-24 + 2^-48.
constexpr std::string_view depth_kernels = R"(
    RWByteAddressBuffer band;

    [numthreads(64, 1, 1)] void to_float(uint id : SV_DispatchThreadID) {
        precise float scaled = float(band.Load(4 * id) & 0xFFFFFF) * asfloat(0x33800000);
        precise float depth = scaled + scaled * asfloat(0x33800000);
        band.Store(4 * id, asuint(depth));
    }

    [numthreads(64, 1, 1)] void from_float(uint id : SV_DispatchThreadID) {
        band.Store(4 * id, uint(round(saturate(asfloat(band.Load(4 * id))) * 16777215.0)));
    })";

}  // namespace

Result<> WideDepth::expand(const CopyToTexture& copy, CommandList& steps) {
    return expand(copy.to, copy.from, true, steps);
}

Result<> WideDepth::expand(const CopyFromTexture& copy, CommandList& steps) {
    return expand(copy.from, copy.to, false, steps);
}

Result<> WideDepth::prepare(bool upload) {
    Kernel& kernel = kernels_[upload];
    if (kernel.pipeline) return {};
    kernel.code = ShaderSource::parse(depth_kernels).value().compile(upload ? "to_float" : "from_float").value();
    Result<> made = keep(kernel.shader, device_.create_shader(kernel.code, {}));
    if (made && !band_) made = keep(band_, device_.create_buffer(band_bytes, Storage::device, "depth band"));
    if (!made) return made;
    kernel.shader->digest = Hasher().add(kernel.code.spirv).finish();
    return keep(kernel.pipeline, device_.compile_compute(*kernel.shader));
}

Result<> WideDepth::expand(const TextureRegion& texels, const BufferRegion& words, bool upload, CommandList& steps) {
    if (auto prepared = prepare(upload); !prepared) return prepared;
    const uint32_t row_bytes = 4 * texels.box.width, band_rows = band_bytes / row_bytes;
    for (uint32_t top = 0; top < texels.box.height; top += band_rows) {
        TextureRegion part = texels;
        part.box.y += top;
        part.box.height = std::min(band_rows, texels.box.height - top);
        const uint32_t bytes = row_bytes * part.box.height;
        const BufferRegion floats{band_.get(), 0, row_bytes, bytes};
        const auto copy_words = [&] {
            const uint32_t run = words.row_pitch == row_bytes ? bytes : row_bytes;
            for (uint32_t here = 0; here < bytes; here += run) {
                const uint32_t there = words.offset + (top + here / row_bytes) * words.row_pitch;
                steps.push(upload ? CopyBuffer{band_.get(), words.buffer, here, there, run}
                                  : CopyBuffer{words.buffer, band_.get(), there, here, run});
            }
        };

        steps.push(Barrier{transfer_work});
        upload ? copy_words() : void(steps.push(CopyFromTexture{floats, part}));
        steps.push(Barrier{transfer_work});
        steps.push(SetPipeline{kernels_[upload].pipeline.get()});
        *steps.push<Binding>(Bind{Stage::compute, 1}, 1) = {band_.get(), 0, band_bytes};
        steps.push(Dispatch{round_up(bytes, group_bytes) / group_bytes, 1, 1});
        steps.push(Barrier{compute_work});
        upload ? void(steps.push(CopyToTexture{part, floats})) : copy_words();
    }
    return {};
}

}  // namespace planish::backend::vulkan
