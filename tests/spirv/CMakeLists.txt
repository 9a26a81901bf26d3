planish_add_test(spirv
    SOURCES
        builder_test.cpp
        module_test.cpp
        passes/bindings_test.cpp
        passes/canonical_test.cpp
        passes/generic_test.cpp
        passes/image_format_test.cpp
        passes/opengl_test.cpp
        passes/point_size_test.cpp
        passes/rounding_test.cpp
        passes/variant_test.cpp
    LIBRARIES planish::shader
)
