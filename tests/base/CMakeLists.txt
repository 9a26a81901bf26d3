planish_add_test(base SOURCES bulk_copier_test.cpp result_test.cpp text_test.cpp trace_test.cpp weak_cache_test.cpp worker_pool_test.cpp LIBRARIES planish::shader)
