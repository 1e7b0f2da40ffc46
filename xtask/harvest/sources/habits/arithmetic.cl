// A saturated conversion, and arithmetic for a build with fast math.
kernel void run(global float *values, global uchar2 *bytes, global int2 *words) {
    bytes[0] = convert_uchar2_sat(words[0]);
    values[0] = values[1] < values[2] ? -values[3] : sqrt(values[4]) * values[5] + values[6];
}
