planish_gl_sources(calls.cpp edges.cpp family.cpp fragments.cpp lighting.cpp matrix.cpp options.cpp outlines.cpp
                   rasterization.cpp shading.cpp stages.cpp texturing.cpp transform.cpp uniforms.cpp)

# Lets C++ include the text of each shader as gl/NAME.inc, which is a string literal.
function(planish_gl_embed)
    foreach(name ${ARGN})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
        file(READ ${name} text)
        file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/gl/${name}.inc CONTENT "R\"glsl(@text@)glsl\"" @ONLY)
    endforeach()
endfunction()

target_include_directories(planish_gl PRIVATE ${PROJECT_BINARY_DIR}/embedded)
planish_gl_embed(fragment.glsl vertex.glsl)
