#pragma once

#include "compiler/glsl/words.h"
#include "planish/glsl.h"

namespace planish::glsl {

struct Version {
    uint32_t number = 110;
    bool es = false;
    bool compatibility = false;
};

/// One source, preprocessed for one stage.
struct Unit {
    std::string name;
    Stage stage = Stage::vertex;
    Version version;
    std::vector<Word> extensions;  ///< Each is a whole #extension line that glslang must see.
    Words words;
    bool has_main = false;
    bool has_offsets = false;    ///< A layout gives a member's offset.
    bool has_stand_ins = false;  ///< For parameters.
    uint32_t newest_name = 110;  ///< The desktop version that brought the newest keyword or function that it uses.
};

/// A unit for each stage that the source holds. Throws compiler::Failure.
std::vector<Unit> read_units(const GlslSource& source, const SourceDesc& desc, Texts& texts);

}  // namespace planish::glsl
