// Every group, in the order in which they run. Included wherever BENCH_GROUP is defined.
BENCH_GROUP(frame)
BENCH_GROUP(gpu)
BENCH_GROUP(pixels)
BENCH_GROUP(jpeg)
BENCH_GROUP(slice)
BENCH_GROUP(ingest)
BENCH_GROUP(scale)
BENCH_GROUP(pack)
