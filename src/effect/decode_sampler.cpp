#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "effect/state_block.h"
#include "planish/effect_states.h"

namespace planish {
namespace {

using effect::Keyword;
using effect::StateBlock;

constexpr std::string_view sampler_types[] = {"sampler",     "sampler1D",     "sampler2D",    "sampler3D",
                                              "samplerCUBE", "sampler_state", "SamplerState", "SamplerComparisonState"};

// Direct3D 10's filters are these bits.
constexpr uint32_t mip_linear = 0x1, mag_linear = 0x4, min_linear = 0x10, anisotropic = 0x40, compared = 0x80;
constexpr uint32_t all_linear = min_linear | mag_linear | mip_linear;

constexpr Keyword<uint32_t> filter(std::string_view name, uint32_t bits) {
    return {name, bits, bits};
}

#define PLANISH_FILTER(name, bits) filter(name, bits), filter("COMPARISON_" name, (bits) | compared)
constexpr Keyword<uint32_t> filters[] = {
    PLANISH_FILTER("MIN_MAG_MIP_POINT", 0x00),
    PLANISH_FILTER("MIN_MAG_POINT_MIP_LINEAR", 0x01),
    PLANISH_FILTER("MIN_POINT_MAG_LINEAR_MIP_POINT", 0x04),
    PLANISH_FILTER("MIN_POINT_MAG_MIP_LINEAR", 0x05),
    PLANISH_FILTER("MIN_LINEAR_MAG_MIP_POINT", 0x10),
    PLANISH_FILTER("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 0x11),
    PLANISH_FILTER("MIN_MAG_LINEAR_MIP_POINT", 0x14),
    PLANISH_FILTER("MIN_MAG_MIP_LINEAR", 0x15),
    PLANISH_FILTER("ANISOTROPIC", 0x55),
    // libobs's and MonoGame's short names.
    filter("POINT", 0x00),
    filter("LINEAR", 0x15),
    filter("ANISOTROPY", 0x55),
};
#undef PLANISH_FILTER

enum class Filter9 : uint8_t { unset, none, point, linear, anisotropic };
constexpr Keyword<Filter9> filters9[] = {
    {"NONE", 0, Filter9::none},
    {"POINT", 1, Filter9::point},
    {"LINEAR", 2, Filter9::linear},
    {"ANISOTROPIC", 3, Filter9::anisotropic},
};

constexpr Keyword<Address> address_modes[] = {
    {"WRAP", 1, Address::wrap},
    {"MIRROR", 2, Address::mirror},
    {"CLAMP", 3, Address::clamp},
    {"BORDER", 4, Address::border},
    {"MIRROR_ONCE", 5, Address::mirror_once},
    {"REPEAT", 1, Address::wrap},  // libobs's name.
};

constexpr std::pair<std::string_view, Address SamplerDesc::*> address_states[] = {
    {"AddressU", &SamplerDesc::u}, {"AddressV", &SamplerDesc::v}, {"AddressW", &SamplerDesc::w}};

void apply_filter(SamplerDesc& desc, uint32_t bits, uint32_t max_anisotropy) {
    desc.min = bits & min_linear ? Filter::linear : Filter::point;
    desc.mag = bits & mag_linear ? Filter::linear : Filter::point;
    desc.mip = bits & mip_linear ? Filter::linear : Filter::point;
    desc.anisotropy = bits & anisotropic ? std::clamp(max_anisotropy, 1U, 16U) : 1;
}

/// As shader_sampler_convert in libobs's shader-parser.c, which passes over whatever it does not know.
SamplerDesc decode_for_obs(StateBlock& block) {
    const auto text_of = [&](std::string_view name) {
        const State* state = block.find(name);
        return state ? state->values[0].text : std::string();
    };
    const auto max_anisotropy = static_cast<uint32_t>(std::strtol(text_of("MaxAnisotropy").c_str(), nullptr, 10));
    uint32_t bits = block.find("Filter") ? block.choice("Filter", filters, all_linear) : 0;
    if (equal_ignoring_case(text_of("Filter"), "Anisotropic")) bits = all_linear;  // libobs knows only "Anisotropy".
    SamplerDesc desc;
    apply_filter(desc, bits, max_anisotropy);
    for (const auto& [name, member] : address_states) desc.*member = block.choice(name, address_modes, Address::clamp);

    // libobs skips the first character and reads the rest as hexadecimal, with red in the low byte. Of "0xAABBGGRR"
    // that leaves "xAABBGGRR", which is zero.
    const std::string border = text_of("BorderColor");
    const unsigned long rgba = border.empty() ? 0 : std::strtoul(border.c_str() + 1, nullptr, 16);
    for (size_t i = 0; i < 4; ++i) desc.border[i] = static_cast<float>(rgba >> (8 * i) & 0xFF) / 255;
    return desc;
}

/// Lays Direct3D 9's three filter states over a Direct3D 10 filter. Returns whether mipmaps are read.
bool merge_filters9(StateBlock& block, uint32_t& bits, bool mipmaps) {
    constexpr std::pair<std::string_view, uint32_t> parts[] = {
        {"MinFilter", min_linear}, {"MagFilter", mag_linear}, {"MipFilter", mip_linear}};
    for (const auto& [name, bit] : parts) {
        const Filter9 chosen = block.choice(name, filters9, Filter9::unset);
        if (chosen == Filter9::unset) continue;
        bits = chosen >= Filter9::linear ? bits | bit : bits & ~bit;
        if (bit == mip_linear) {
            mipmaps = chosen != Filter9::none;
        } else if (chosen == Filter9::anisotropic) {
            bits |= anisotropic;
        }
    }
    return mipmaps;
}

EffectSampler decode_for_direct3d(StateBlock& block, const Parameter& parameter) {
    EffectSampler sampler;
    SamplerDesc& desc = sampler.desc;
    const bool has_filter = block.find("Filter");
    const bool is_9 = block.find("MinFilter") || block.find("MagFilter") || block.find("MipFilter") ||
                      (parameter.type.starts_with("sampler") && !parameter.states.empty() && !has_filter);

    uint32_t bits = block.choice("Filter", filters, is_9 ? 0 : all_linear);
    const bool mipmaps = merge_filters9(block, bits, !is_9 || has_filter);
    apply_filter(desc, bits, block.bits("MaxAnisotropy", is_9 ? 1 : 16));
    for (const auto& [name, member] : address_states) {
        desc.*member = block.choice(name, address_modes, is_9 ? Address::wrap : Address::clamp);
    }
    const Compare compare = block.choice("ComparisonFunc", effect::comparisons, Compare::never);
    if (bits & compared || parameter.type.starts_with("SamplerComparisonState")) desc.compare = compare;

    const auto level = [&](std::string_view name, double fallback) {
        return static_cast<float>(std::clamp(block.number(name, fallback), -1000.0, 1000.0));
    };
    desc.lod_bias = level("MipLODBias", level("MipMapLodBias", 0));
    desc.min_lod = std::max(level("MinLOD", level("MaxMipLevel", 0)), 0.0F);
    // A quarter of a level still rounds to the same mipmap, and lets the minifying filter apply.
    desc.max_lod = std::max(level("MaxLOD", mipmaps ? desc.max_lod : desc.min_lod + 0.25), desc.min_lod);
    if (const State* border = block.find("BorderColor")) {
        const std::array<double, 4> color = block.color(*border, 0, is_9);
        std::copy(color.begin(), color.end(), desc.border.begin());
    }
    if (const State* texture = block.find("Texture")) sampler.texture = texture->values[0].text;
    if (equal_ignoring_case(sampler.texture, "NULL")) sampler.texture.clear();
    sampler.srgb = block.flag("SRGBTexture", false);
    block.ignore("ElementIndex DMapOffset");
    return sampler;
}

}  // namespace

bool is_sampler(const Parameter& parameter) {
    const std::string_view type = std::string_view(parameter.type).substr(0, parameter.type.find('['));
    return std::find(std::begin(sampler_types), std::end(sampler_types), type) != std::end(sampler_types);
}

Result<EffectSampler> decode_sampler(const Declarations& file, const Parameter& sampler) {
    StateBlock block(file, sampler.states, "sampler '" + sampler.name + "'");
    if (file.obs_dialect) return EffectSampler{decode_for_obs(block)};
    EffectSampler decoded = decode_for_direct3d(block, sampler);
    if (Result<void> finished = block.finish(); !finished) return finished.error();
    return decoded;
}

}  // namespace planish
