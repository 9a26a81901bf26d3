/// The MSL that the back end has besides its translations. Nothing here needs Metal.
#pragma once

namespace planish::backend::metal {

/// BuiltinShaders' functions, in one library, because most of the cost of a small one is fixed.
extern const char* const builtin_text;
/// The fragment functions of pipelines that have no pixel shader.
extern const char* const empty_fragments_text;

}  // namespace planish::backend::metal
