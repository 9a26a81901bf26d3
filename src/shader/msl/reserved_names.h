/// The identifiers that an author's names must keep clear of in MSL.
#pragma once

#include <string_view>

namespace planish::msl {

/// A keyword, macro or numeric type: unusable anywhere.
bool is_keyword(std::string_view name);

/// A function, type or namespace of Metal's library. A struct member may have such a name; anything else would hide it
/// or be ambiguous with it.
bool is_library_name(std::string_view name);

}  // namespace planish::msl
