planish_add_test(examples SOURCES examples_test.cpp LIBRARIES test_displays)
target_compile_definitions(test-examples PRIVATE
    EXAMPLE_LIFE="$<TARGET_FILE:example-life>" EXAMPLE_SCENE="$<TARGET_FILE:example-scene>")
add_dependencies(test-examples example-life example-scene)
