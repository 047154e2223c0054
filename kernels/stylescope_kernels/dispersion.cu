// One block per (fit, class). Class c holds members[firsts[c]] up to members[firsts[c + 1]].
// Sums run in double and in a fixed order, so reruns agree.
extern "C" __global__ void centroid_distances(const double* layouts, const int* members, const int* firsts,
                                              int classes, int n, int dims, double* centres, double* result) {
    const long long fit = blockIdx.x / classes;
    const int first = firsts[blockIdx.x % classes], end = firsts[blockIdx.x % classes + 1];
    const double* points = layouts + fit * n * dims;
    double* centre = centres + (long long)blockIdx.x * dims;
    for (int axis = threadIdx.x; axis < dims; axis += blockDim.x) {
        double sum = 0;
        for (int i = first; i < end; ++i) sum += points[(long long)members[i] * dims + axis];
        centre[axis] = sum / (end - first);
    }
    __syncthreads();
    for (int i = first + threadIdx.x; i < end; i += blockDim.x) {
        double square = 0;
        for (int axis = 0; axis < dims; ++axis) {
            const double step = points[(long long)members[i] * dims + axis] - centre[axis];
            square += step * step;
        }
        result[fit * n + members[i]] = sqrt(square);
    }
}
