StructuredBuffer<half4> weights;
RWByteAddressBuffer values;
[shader("compute")] [numthreads(32, 1, 1)]
void main() {
    coopVecMatMulAdd<half, 8, 8>(coopVecLoad<8, half>(values, 0), CoopVecComponentType.Float16,
        weights, 0, CoopVecComponentType.Float16, weights, 128, CoopVecComponentType.Float16,
        CoopVecMatrixLayout.RowMajor, false, 16).store(values, 0);
}
