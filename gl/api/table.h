/// Each part of the library lists its entry points, queries, capabilities and extensions beside their code.
#pragma once

#include <initializer_list>
#include <vector>

namespace planish::gl {

/// A constant of this type adds its rows to all those of the same type, when the library is loaded.
template <typename Row>
class Table {
public:
    Table(std::initializer_list<Row> rows) { storage().insert(storage().end(), rows); }

    /// In no particular order.
    static const std::vector<Row>& all() { return storage(); }

private:
    static std::vector<Row>& storage() {
        // Never destroyed: programs call OpenGL from their own exit handlers.
        static auto& rows = *new std::vector<Row>;
        return rows;
    }
};

}  // namespace planish::gl
