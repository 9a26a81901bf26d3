planish_add_test(base SOURCES result_test.cpp text_test.cpp worker_pool_test.cpp LIBRARIES planish::shader)
