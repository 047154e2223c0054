// The layouts come in pieces of some fits and some texts, stored as REAL. Sums run in double and in the texts'
// order whatever the pieces, so reruns agree.

// One thread per (fit, class, axis) adds this piece's members of the class to what `sums` holds. Class c has
// members[firsts[c]] up to members[firsts[c + 1]].
extern "C" __global__ void add_to_centres(const REAL* layouts, const int* members, const int* firsts, int fits,
                                          int classes, int n, int dims, double* sums) {
    const long long cell = (long long)blockIdx.x * blockDim.x + threadIdx.x, fit = cell / dims / classes;
    if (fit >= fits) return;
    const int label = cell / dims % classes;
    const REAL* axis = layouts + fit * n * dims + cell % dims;
    double sum = sums[cell];
    for (int i = firsts[label]; i < firsts[label + 1]; ++i) sum += axis[(long long)members[i] * dims];
    sums[cell] = sum;
}

// One thread per (fit, text).
extern "C" __global__ void centroid_distances(const REAL* layouts, const int* labels, const double* centres,
                                              int fits, int classes, int n, int dims, double* result) {
    const long long cell = (long long)blockIdx.x * blockDim.x + threadIdx.x, fit = cell / n;
    if (fit >= fits) return;
    const double* centre = centres + (fit * classes + labels[cell % n]) * dims;
    double square = 0;
    for (int axis = 0; axis < dims; ++axis) {
        const double step = layouts[cell * dims + axis] - centre[axis];
        square += step * step;
    }
    result[cell] = sqrt(square);
}
