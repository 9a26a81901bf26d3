planish_add_test(geometry
    SOURCES geometry_shader_test.cpp model_test.cpp stream_output_test.cpp
    LIBRARIES planish::planish
)
planish_test_on_metal(geometry "*")
