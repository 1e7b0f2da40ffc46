// Device-side enqueue, pipes and atomics.
kernel void run(global int *out, global atomic_float *shared, write_only pipe int sink, read_only image2d_t unused) {
    clk_event_t done;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(4), 0, 0, &done, ^{ out[0] = 1; });
    release_event(done);
    atomic_store(shared, atomic_load(shared) + 1);
    write_pipe(sink, out);
}
