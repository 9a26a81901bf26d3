#pragma once

#include <cstring>
#include <type_traits>
#include <vector>

#include "context/immediate_context.h"

namespace planish::context {

/// Changes to the bound state for one draw or dispatch of the context's own. SavedState would copy every register
/// twice, which takes longer than all the rest of a small draw.
class StateChanges {
public:
    /// Undoes them all when it ends.
    class Scope {
    public:
        explicit Scope(StateChanges& changes) : changes_(changes) {}
        Scope(const Scope&) = delete;
        ~Scope() { changes_.undo(); }

    private:
        StateChanges& changes_;
    };

    /// It marks nothing dirty.
    template <typename T>
    void set(T& place, const std::type_identity_t<T>& value) {
        static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Change::before));
        Change& change = changes_.emplace_back();
        change.place = &place;
        change.size = sizeof(T);
        std::memcpy(change.before.data(), &place, sizeof(T));
        place = value;
    }

    /// Then what the program has bound may be found only here.
    bool are_in_force() const { return !changes_.empty(); }

private:
    struct Change {
        void* place;
        size_t size;
        std::array<std::byte, sizeof(ViewSlot)> before;
    };

    void undo() {
        for (; !changes_.empty(); changes_.pop_back()) {
            const Change& last = changes_.back();
            std::memcpy(last.place, last.before.data(), last.size);
        }
    }

    std::vector<Change> changes_;
};

}  // namespace planish::context
