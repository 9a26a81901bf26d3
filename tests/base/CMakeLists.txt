planish_add_test(base SOURCES result_test.cpp text_test.cpp LIBRARIES planish::shader)
