planish_add_test(glsl
    SOURCES context_test.cpp conventions_test.cpp geometry_test.cpp language_test.cpp limits_test.cpp link_test.cpp
            random_program.cpp random_test.cpp resources_test.cpp
    LIBRARIES planish::planish random_shaders)
planish_test_on_metal(glsl OpenGl*)

# piglit comes from Debian's package.
if(EXISTS /etc/debian_version)
    set(sample ${PROJECT_SOURCE_DIR}/scripts/piglit sample $<TARGET_FILE:shader-test>)
    add_test(NAME glsl.piglit.compiler COMMAND ${PROJECT_SOURCE_DIR}/scripts/piglit compiler $<TARGET_FILE:shader-test>)
    add_test(NAME glsl.piglit COMMAND ${sample} --validate)
    add_test(NAME glsl.piglit.interpreted COMMAND ${sample} --force-interpreter)
    foreach(backend IN LISTS simulated_backends)
        add_test(NAME glsl.piglit.${backend} COMMAND ${sample} --backend ${backend})
        set_tests_properties(glsl.piglit.${backend} PROPERTIES
            ENVIRONMENT ${simulated_gpu_${backend}} RESOURCE_LOCK msl_cache)
    endforeach()
endif()

if(PLANISH_BUILD_EXAMPLES AND LINUX)
    target_sources(test-glsl PRIVATE port_test.cpp)
    target_compile_definitions(test-glsl PRIVATE
        EXAMPLE_PORT="$<TARGET_FILE:example-port>" EXAMPLE_PORT_OPENGL="$<TARGET_FILE:example-port-opengl>")
    add_dependencies(test-glsl example-port example-port-opengl)
    if(PLANISH_BUILD_TOOLS)
        target_compile_definitions(test-glsl PRIVATE
            PLANISH_COMMAND="$<TARGET_FILE:planish_cli>" PLANISH_SIMULATOR_LIBRARY="$<TARGET_FILE:metal_simulator>")
        add_dependencies(test-glsl planish_cli planish_vendor)
    endif()
endif()
