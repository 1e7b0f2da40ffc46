// Calls and conversions that OpenCL C allows, and SPIR-V has no exact form for.
__attribute__((noinline)) event_t fetch(local float *to, global float *from) {
    return async_work_group_copy(to, from, 4, 0);
}

__attribute__((reqd_work_group_size(8, 1, 1), work_group_size_hint(8, 1, 1)))
kernel void run(global float *values, local float *tile) {
    event_t done = fetch(tile, values);
    wait_group_events(1, &done);
    printf("%f\n", fast_length(tile[0]));
}
