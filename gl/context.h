/// An OpenGL context. Each part of its state has a header of its own, so a file includes only the parts that it uses.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "api/api.h"
#include "api/khronos.h"
#include "device_lock.h"
#include "objects/names.h"

namespace planish {
class Context;
class Device;
}  // namespace planish

namespace planish::gl {

class Context;

/// The immediate context of the process's one device, which all OpenGL contexts take turns at.
using Gpu = planish::Context;

/// A call that is kept for later, by a display list or an attribute stack.
using Command = std::function<void(Context&)>;

/// What has changed since the last draw. Whoever brings the Gpu up to date clears the bit. All are set when another
/// context has had the device, which is how a context comes to see changes to shared objects.
using DirtyBits = uint64_t;
namespace dirty {
enum : DirtyBits {
    framebuffer = 1 << 0,  ///< The draw framebuffer, its attachments or their storage, its draw buffers, sRGB writes.
    viewport = 1 << 1,
    scissor = 1 << 2,
    blend = 1 << 3,
    depth_stencil = 1 << 4,
    raster = 1 << 5,
    program = 1 << 6,       ///< The program or pipeline in use, or its executable.
    shader_state = 1 << 7,  ///< State that becomes part of a shader: the alpha test, clip distances, sprites.
    uniforms = 1 << 8,
    textures = 1 << 9,  ///< A unit's texture or sampler, any such object's parameters or storage, a sampler's unit.
    images = 1 << 10,
    uniform_buffers = 1 << 11,
    storage_buffers = 1 << 12,  ///< Atomic counter buffers too.
    vertex_format = 1 << 13,
    vertex_buffers = 1 << 14,
    index_buffer = 1 << 15,
    current_attributes = 1 << 16,
    feedback = 1 << 17,
    fixed_function = 1 << 18,    ///< What picks the fixed-function shaders' options.
    builtin_uniforms = 1 << 19,  ///< Matrices, lights and all else that a `gl_` uniform shows.
    validity = 1 << 20,          ///< Anything else that decides whether a draw is an error, such as a mapped buffer.
    all = (1 << 21) - 1,
};
}  // namespace dirty

struct BufferObject;
struct DisplayList;
struct GlslObject;
struct RenderbufferObject;
struct SamplerObject;
struct SyncObject;
struct TextureObject;

/// The objects that contexts share.
struct ShareGroup {
    Names<BufferObject> buffers;
    Names<TextureObject> textures;
    Names<SamplerObject> samplers;
    Names<RenderbufferObject> renderbuffers;
    Names<GlslObject> glsl;  ///< Shaders and programs have one set of names.
    Names<SyncObject> syncs;
    Names<DisplayList> lists;
};

struct ContextDesc {
    Api api = Api::compatibility;
    std::shared_ptr<ShareGroup> shared;  ///< Null starts a new group.
    bool debug = false;
    bool forward_compatible = false;
    bool robust_access = false;
    bool lose_on_reset = false;
    bool no_error = false;
};

struct Version {
    int major = 0, minor = 0;

    auto operator<=>(const Version&) const = default;  // NOLINT(modernize-use-nullptr): the 0 is the compiler's own.
};

/// What a context of that API reports, and so the most that can be asked for.
Version version_of(Api api);

struct AttributeStacks;
struct BufferBindings;
struct CurrentAttributes;
struct DebugOutput;
struct DrawState;
struct Evaluators;
struct FixedFunction;
struct Framebuffers;
struct Immediate;
struct ListState;
struct PixelStore;
struct ProgramBindings;
struct Queries;
struct RasterOperations;
struct RenderState;
struct Selection;
struct TextureUnits;
struct TransformFeedbacks;
struct VertexArrays;

/// The device must be open, and its lock held, to create or destroy one.
class Context {
public:
    explicit Context(const ContextDesc& requested);
    Context(const Context&) = delete;
    ~Context();

    /// Whether this context's API is one of a set.
    bool is(Api apis) const { return includes(apis, api); }

    /// Sets the error flag and tells debug output, for a call that carries on. Others throw with `fail`.
    void report(GLenum code, std::string_view message) noexcept;

    Gate gate;
    DirtyBits dirty = dirty::all;
    const Api api;
    GLenum error = GL_NO_ERROR;
    const Device& device;
    Gpu& gpu;
    const ContextDesc desc;
    ShareGroup& shared;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;

public:
    RenderState& state;
    BufferBindings& buffers;
    VertexArrays& vertex_arrays;
    CurrentAttributes& current;
    DrawState& draws;
    TransformFeedbacks& feedback;
    Queries& queries;
    PixelStore& pixel_store;
    TextureUnits& textures;
    ProgramBindings& programs;
    Framebuffers& framebuffers;
    DebugOutput& debug;

    // The compatibility profile's.
    FixedFunction& fixed;
    RasterOperations& raster;
    Immediate& immediate;
    ListState& lists;
    AttributeStacks& attribute_stacks;
    Evaluators& evaluators;
    Selection& selection;
};

/// The calling thread's, or null. make_current sets it.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Context* current_context;

}  // namespace planish::gl
