// One thread per point: exp(-(d - rho) / sigma), with sigma found by bisection such that all but the
// first weight sum to log2(k). The distances have a mean of 1.
extern "C" __global__ void memberships(const double* distances, int n, int k, int connect_nearest,
                                       float* weights) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const double* row = distances + i * k;
    double rho = 0, mean = 0;
    for (int j = 0; j < k; ++j) {
        mean += row[j] / k;
        if (connect_nearest && rho == 0) rho = row[j];
    }
    double low = 0, high = -1, sigma = 1;  // a negative `high` is no bound yet
    for (int step = 0; step < BISECTIONS; ++step) {
        double excess = -log2((double)k);
        for (int j = 1; j < k; ++j) excess += exp(-fmax(row[j] - rho, 0.0) / sigma);
        if (fabs(excess) < TOLERANCE) break;
        if (excess > 0) high = sigma; else low = sigma;
        sigma = high < 0 ? 2 * sigma : (low + high) / 2;
    }
    sigma = fmax(sigma, LEAST_BANDWIDTH * (rho > 0 ? mean : 1.0));
    for (int j = 0; j < k; ++j) weights[i * k + j] = (float)exp(-fmax(row[j] - rho, 0.0) / sigma);
}
