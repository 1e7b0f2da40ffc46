// One layer of a neural network.
ByteAddressBuffer weights;
RWByteAddressBuffer values;

[shader("compute")]
[numthreads(32, 1, 1)]
void main() {
    let input = coopVecLoad<8, half>(weights, 0);
    let output = coopVecMatMul<half, 8, 8>(input, CoopVecComponentType.Float16, weights, 64, CoopVecComponentType.Float16,
                                           CoopVecMatrixLayout.RowMajor, false, 16);
    output.store(values, 0);
}
