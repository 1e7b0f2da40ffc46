RWStructuredBuffer<Atomic<half>> sums;
[shader("compute")] [numthreads(32, 1, 1)]
void main() { sums[0].add(1.0h); }
