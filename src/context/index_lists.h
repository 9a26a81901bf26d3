#pragma once

#include <deque>
#include <map>

#include "context/index_conversion.h"
#include "context/own_shaders.h"
#include "context/uploads.h"

namespace planish::context {

/// Any draw, as the program asked for it.
struct DrawRequest {
    backend::DrawIndexed draw{};  ///< A plain draw's vertices stand for its indices.
    bool indexed = false;
    std::optional<BufferView> arguments;  ///< Instead of `draw`.
};

/// Turns draws that no back end can make into draws of lists of 32-bit indices, and keeps the lists until their source
/// is written. It converts on the CPU what the CPU has, and the rest in a kernel ahead of the open pass. It waits only
/// for an indirect count that no buffer bounds.
class IndexLists {
public:
    /// The draw to make instead, with `indices` bound from their start.
    struct Listed {
        Buffer indices;
        DrawRequest request;
        uint64_t vertices = 0;  ///< How many it is known to read.
    };

    IndexLists(ContextState& state, Validator& check, Batches& batches, Passes& passes, Uploads& uploads,
               OwnShaders& shaders)
        : state_(state), check_(check), batches_(batches), passes_(passes), uploads_(uploads), shaders_(shaders) {}

    /// Whether an indexed draw with the bound state would restart elsewhere than a back end does.
    bool restarts_differently() const;
    /// Whether it would restart at all.
    bool restarts() const;
    /// Nothing after a fault. Unless it must be `exact`, a list of triangles may end with some that have no area.
    std::optional<Listed> convert(DrawRequest request, const PrimitiveRule& rule, bool exact = false);

private:
    /// Lists are only ever added to a block, so none that the GPU may be reading changes.
    struct Block {
        Buffer buffer;
        Memory memory;
        uint32_t words, used;
    };
    struct List {
        Buffer buffer;
        uint32_t offset = 0;  ///< Of its indices, in words.
        uint32_t indices = 0;
        std::array<uint64_t, 2> versions{};  ///< Of its Sources.
    };
    /// The indices and the arguments. Either may be null.
    using Sources = std::array<BufferRecord*, 2>;
    /// The handles of the Sources, and the IndexConversion.
    using Key = std::array<uint32_t, 4 + sizeof(IndexConversion) / 4>;

    bool describe_indices(IndexConversion& conversion, Sources& sources);
    /// The most that a draw without indices can fetch. Nothing if its shader reads no buffer for each vertex.
    std::optional<uint32_t> vertices_held();
    bool describe_arguments(DrawRequest& request, IndexConversion& conversion, Sources& sources);
    uint64_t version_of(BufferRecord* buffer);
    const List* find(const Key& key, const IndexConversion& conversion, const Sources& sources, bool on_gpu);
    std::optional<List> allocate(Memory memory, uint32_t indices);
    bool run_kernel(IndexConversion conversion, const Sources& sources, const List& list);

    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    Passes& passes_;
    Uploads& uploads_;
    OwnShaders& shaders_;
    std::deque<Block> blocks_;
    uint64_t words_ = 0;  ///< In all of them.
    std::map<Key, List> lists_;
    uint64_t unknown_versions_ = 0;
};

}  // namespace planish::context
