// The sum of every thread's value, added in a fixed order and given to all. It is also a barrier.
__device__ double block_sum(double value) {
    __shared__ double parts[THREADS];
    parts[threadIdx.x] = value;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
        __syncthreads();
    }
    const double sum = parts[0];
    __syncthreads();
    return sum;
}

// Points are stored [axis][point], so that neighbouring threads read neighbouring memory.
__device__ inline double square_to(const double* points, int n, int dims, int i, const double* to, int stride) {
    double square = 0;
    for (long long axis = 0; axis < dims; ++axis) {
        const double step = points[axis * n + i] - to[axis * stride];
        square += step * step;
    }
    return square;
}

// Greedy k-means++: of `trials` points drawn by squared distance, keep the one that helps most.
__device__ void seed_centres(const double* points, int n, int dims, int clusters, const double* draws,
                             int trials, double* centres, double* nearest) {
    __shared__ int drawn;
    int choice = (int)(draws[0] * n);
    for (int cluster = 0; cluster < clusters; ++cluster) {
        for (long long axis = threadIdx.x; axis < dims; axis += THREADS)
            centres[cluster * dims + axis] = points[axis * n + choice];
        if (cluster + 1 == clusters) break;
        double mine = 0;
        for (int i = threadIdx.x; i < n; i += THREADS) {
            const double square = square_to(points, n, dims, i, points + choice, n);
            nearest[i] = cluster == 0 ? square : fmin(nearest[i], square);
            mine += nearest[i];
        }
        const double total = block_sum(mine);
        double best = 0;
        for (int trial = 0; trial < trials; ++trial) {
            if (threadIdx.x == 0) {
                double left = draws[1 + cluster * trials + trial] * total;
                int i = 0;
                while (i < n - 1 && left > nearest[i]) left -= nearest[i++];
                drawn = i;
            }
            __syncthreads();
            const int candidate = drawn;
            mine = 0;
            for (int i = threadIdx.x; i < n; i += THREADS)
                mine += fmin(nearest[i], square_to(points, n, dims, i, points + candidate, n));
            const double potential = block_sum(mine);
            if (trial == 0 || potential < best) best = potential, choice = candidate;
        }
    }
    __syncthreads();
}

// One block per (problem, start), from seeding to convergence.
extern "C" __global__ void __launch_bounds__(THREADS)
    kmeans(const double* all_points, const double* draws, const double* tolerances, int n, int dims,
           int clusters, int starts, int trials, double* all_centres, double* all_nearest, int* all_labels,
           double* inertias) {
    const long long run = blockIdx.x, problem = run / starts;
    const double* points = all_points + problem * n * dims;
    double* centres = all_centres + run * clusters * dims;
    int* labels = all_labels + run * n;
    seed_centres(points, n, dims, clusters, draws + run % starts * (1 + (clusters - 1) * trials), trials,
                 centres, all_nearest + run * n);
    bool settled = false;
    for (int iteration = 0;; ++iteration) {
        double changes = 0, inertia = 0;
        for (int i = threadIdx.x; i < n; i += THREADS) {
            double least = 0;
            int label = 0;
            for (int cluster = 0; cluster < clusters; ++cluster) {
                const double square = square_to(points, n, dims, i, centres + cluster * dims, 1);
                if (cluster == 0 || square < least) least = square, label = cluster;
            }
            changes += iteration == 0 || label != labels[i];
            labels[i] = label;
            inertia += least;
        }
        if (block_sum(changes) == 0 || settled || iteration == MOST_ITERATIONS) {
            inertia = block_sum(inertia);
            if (threadIdx.x == 0) inertias[run] = inertia;
            return;
        }
        double shift = 0;
        for (int cell = threadIdx.x; cell < clusters * dims; cell += THREADS) {
            const double* values = points + (long long)(cell % dims) * n;
            const int cluster = cell / dims;
            double sum = 0;
            int size = 0;
            for (int i = 0; i < n; ++i)
                if (labels[i] == cluster) sum += values[i], ++size;
            const double mean = size ? sum / size : centres[cell];
            shift += (mean - centres[cell]) * (mean - centres[cell]);
            centres[cell] = mean;
        }
        settled = block_sum(shift) <= tolerances[problem];
    }
}
