planish_add_test(hlsl
    SOURCES diagnostics_test.cpp effects_test.cpp flow_rules_test.cpp geometry_test.cpp limits_test.cpp
        preprocessor_test.cpp reflection_test.cpp values_test.cpp
    LIBRARIES planish::planish)
planish_test_on_metal(hlsl "HlslStreams.*")
