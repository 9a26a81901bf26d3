planish_add_test(habits
    SOURCES direct3d_test.cpp model_test.cpp opengl_test.cpp vertices_test.cpp
    LIBRARIES planish::planish
)
planish_test_on_metal(habits "-*NullBackend*")

if(LINUX)
    # Mesa's OpenGL tells what each format holds.
    find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
    target_sources(test-habits PRIVATE texture_formats_test.cpp)
    target_link_libraries(test-habits PRIVATE OpenGL::OpenGL OpenGL::EGL)
endif()
