// A barrier of one workgroup that makes its writes visible to the whole device.
kernel void publish(global int *values) {
    values[get_global_id(0)] = 1;
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
}
