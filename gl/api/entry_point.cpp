#include "api/entry_point.h"

#include <exception>
#include <new>
#include <stdexcept>
#include <unordered_map>

#include "legacy/display_lists.h"
#include "legacy/immediate.h"

namespace planish::gl {

namespace {

/// Whether a vendor's function takes other arguments than the one whose name lacks its suffix.
bool differs_from_core(std::string_view name) {
    if (name == "glVertexAttribPointerNV" || name == "glGetTransformFeedbackVaryingNV" ||
        name == "glTransformFeedbackVaryingsNV")
        return true;
    // EXT_direct_state_access gives a texture's target as well as its name.
    constexpr std::string_view with_target[] = {
        "glCompressedTextureSub",      "glCopyTextureSub", "glGenerateTextureMipmap",
        "glGetCompressedTextureImage", "glGetTexture",     "glTextureBuffer",
        "glTextureParameter",          "glTextureStorage", "glTextureSubImage"};
    return name.ends_with("EXT") &&
           std::ranges::any_of(with_target, [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace

Procedure find_entry_point(std::string_view name) {
    static const auto& by_name = *[] {
        auto* index = new std::unordered_map<std::string_view, Procedure>(Table<EntryPoint>::all().size());
        for (const EntryPoint& row : Table<EntryPoint>::all()) index->emplace(row.name, row.address);
        return index;
    }();
    if (differs_from_core(name)) return nullptr;
    for (const std::string_view suffix : {"", "ARB", "EXT", "OES", "KHR", "NV", "ATI", "SGIS", "ANGLE", "APPLE"}) {
        if (!name.ends_with(suffix)) continue;
        const auto found = by_name.find(name.substr(0, name.size() - suffix.size()));
        if (found != by_name.end()) return found->second;
    }
    return nullptr;
}

bool Call::detour(unsigned kinds) {
    lock_for_call(gl_);
    const uint8_t detours = gl_.gate.detours;
    require((detours & Gate::lost) == 0 || (kinds & kind::after_reset) != 0, GL_CONTEXT_LOST,
            "the GPU was reset; create a new context");
    const bool recording = (detours & Gate::compiling_list) != 0 && (kinds & kind::listed) != 0;
    if (!recording) leave_immediate_mode(gl_, (kinds & kind::in_primitive) != 0);
    return recording;
}

bool Call::record(Command command, unsigned kinds) {
    const bool in_primitive = (kinds & kind::in_primitive) != 0;
    if (command) {
        record_step(gl_, {std::move(command), in_primitive ? ListStep::Kind::in_primitive : ListStep::Kind::state});
        if (!executes_while_compiling(gl_)) return false;
    }
    leave_immediate_mode(gl_, in_primitive);
    return true;
}

void report_exception(Context& gl) noexcept {
    try {
        throw;
    } catch (const CallError& error) {
        gl.report(error.code, error.message);
    } catch (const std::bad_alloc&) {
        gl.report(GL_OUT_OF_MEMORY, "the system is out of memory");
    } catch (const std::length_error&) {
        gl.report(GL_OUT_OF_MEMORY, "a size is too large for any memory");
    } catch (const std::exception& error) {
        gl.report(GL_INVALID_OPERATION, error.what());
    }
}

void detail::fail_legacy_call() {
    fail(GL_INVALID_OPERATION, "only the compatibility profile has it; ask for such a context");
}

}  // namespace planish::gl
