txf_add_test(scheduler SOURCES scheduler.c LIBRARIES Threads::Threads)
txf_add_test(budget SOURCES budget.c)

txf_add_test(drivers SOURCES drivers.c ${PROJECT_SOURCE_DIR}/examples/jobs/workers.c
    LIBRARIES test-world Threads::Threads)
target_include_directories(test-drivers PRIVATE ${PROJECT_SOURCE_DIR}/examples)
