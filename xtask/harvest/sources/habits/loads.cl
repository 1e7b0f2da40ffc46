// Atomic loads with an order and a scope, in a function that has an annotation.
__attribute__((annotate("hot"), noinline)) int peek(global atomic_int *counter) {
    return atomic_load_explicit(counter, memory_order_relaxed, memory_scope_work_group);
}

kernel void run(global atomic_int *counter, global int *out) { out[0] = peek(counter); }
