planish_add_test(examples SOURCES examples_test.cpp LIBRARIES test_displays)
target_compile_definitions(test-examples PRIVATE
    EXAMPLE_LIFE="$<TARGET_FILE:example-life>" EXAMPLE_SCENE="$<TARGET_FILE:example-scene>"
    EXAMPLE_IMGUI="$<TARGET_FILE:example-imgui>")
add_dependencies(test-examples example-life example-scene example-imgui)

find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
planish_add_test(imgui SOURCES imgui_test.cpp LIBRARIES example_imgui_renderer OpenGL::OpenGL OpenGL::EGL)
planish_test_on_metal(imgui "*")

# The OpenGL half of the demo of scripts/run.
if(TARGET planish_vendor AND TARGET planish_cli)
    add_test(NAME examples.materials COMMAND planish_cli launch --report $<TARGET_FILE:example-materials> materials.png)
    set_tests_properties(examples.materials PROPERTIES TIMEOUT 300 ENVIRONMENT PLANISH_CACHE=off
        PASS_REGULAR_EXPRESSION "OpenGL is Planish.*planish: 60 frames" FAIL_REGULAR_EXPRESSION "could not be saved")
endif()
