txf_add_test(scheduler SOURCES scheduler.c LIBRARIES Threads::Threads)
