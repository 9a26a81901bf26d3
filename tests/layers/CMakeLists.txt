planish_add_test(layers SOURCES layers_test.cpp)
