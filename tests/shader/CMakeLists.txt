planish_add_test(shader
    SOURCES import_test.cpp metal_code_test.cpp msl_test.cpp
    LIBRARIES planish::shader
)
planish_add_test(serial SOURCES serial_test.cpp LIBRARIES planish::shader)
planish_add_test(prepare SOURCES prepare_test.cpp LIBRARIES planish::planish)
add_subdirectory(random)
