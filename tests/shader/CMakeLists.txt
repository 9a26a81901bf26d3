planish_add_test(shader
    SOURCES import_test.cpp metal_code_test.cpp msl_test.cpp
    LIBRARIES planish::shader
)
planish_add_test(serial SOURCES serial_test.cpp LIBRARIES planish::shader)
planish_add_test(prepare SOURCES prepare_test.cpp LIBRARIES planish::planish)
planish_add_test(import-geometry SOURCES import_geometry_test.cpp LIBRARIES planish::planish)
planish_test_on_metal(import-geometry "*")
add_subdirectory(random)
