// UMAP's descent. A fit is one graph and one seed; a thread is one vertex at a time. A small fit takes
// one block and one launch; a large one takes the whole grid, and two launches a phase.
// The macros come from layout_cuda.py.

// Graphs lie end to end: graph g has vertices firsts[g] up to firsts[g + 1], and vertex v has edges
// edge_firsts[v] up to edge_firsts[v + 1]. Positions are stored [graph][seed][vertex][axis].
// The bits above an edge's rate say how much to damp its tail's move: see `_damped_rates`.
#define BATCH                                                                                    \
    const long long *firsts, const long long *edge_firsts, const int *tails, const unsigned *rates, \
        const int *all_epochs, float learning_rate, const unsigned *seeds, int n_seeds

// Queued moves are integers in these units, because integer sums do not depend on their order.
constexpr float UNITS = 65536.f;

__device__ inline unsigned mix(unsigned x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

__device__ inline bool is_due(unsigned rate, unsigned epoch) { return (epoch * rate & (FULL_RATE - 1)) < rate; }

__device__ inline float clamp_step(float x) { return fminf(fmaxf(x, -STEP_LIMIT), STEP_LIMIT); }

// Stores the vector from `there` to `here`, and gives its squared length.
__device__ inline float measure(const float* here, const float* there, float* offset) {
    float square = 1e-20f;
    for (int axis = 0; axis < DIMS; ++axis) {
        offset[axis] = here[axis] - there[axis];
        square += offset[axis] * offset[axis];
    }
    return square;
}

// One epoch of one vertex, whose position `here` moves at once. In a fit, the other end of each edge
// gets the opposite move through `queue`: without that, dispersion grows by more than half.
template <bool FITTING>
__device__ inline void visit(float* here, int vertex, long long edge, long long end, const int* tails,
                             const unsigned* rates, const float* others, int n_others, int* queue,
                             unsigned seed, unsigned epoch, float alpha) {
    unsigned state = mix(mix(mix(seed) + epoch) + vertex);
    float offset[DIMS];
    for (;; ++edge) {
        // Skipping is a loop of its own, so that a warp's threads meet again for the arithmetic.
        while (edge < end && !is_due(rates[edge] % (2 * FULL_RATE), epoch)) ++edge;
        if (edge >= end) break;
        const int tail = tails[edge];
        const float tail_units = __fdividef(-UNITS, 1 + rates[edge] / (2 * FULL_RATE));
        float square = measure(here, others + tail * DIMS, offset);
        const float power = CURVE_A * __powf(square, CURVE_B);
        const float pull = __fdividef(-2.f * CURVE_B * power, square * (1.f + power));
        for (int axis = 0; axis < DIMS; ++axis) {
            const float move = alpha * clamp_step(pull * offset[axis]);
            here[axis] += move;
            if (FITTING) atomicAdd(queue + tail * DIMS + axis, __float2int_rn(move * tail_units));
        }
        for (int sample = 0; sample < NEGATIVES; ++sample) {
            state += 0x9e3779b9u;
            const int other = __umulhi(mix(state), n_others);
            square = measure(here, others + other * DIMS, offset);
            const float falloff = (SOFTENING + square) * (1.f + CURVE_A * __powf(square, CURVE_B));
            const float push = FITTING && other == vertex ? 0.f : __fdividef(2.f * CURVE_B, falloff);
            for (int axis = 0; axis < DIMS; ++axis) here[axis] += alpha * clamp_step(push * offset[axis]);
        }
    }
}

// Each epoch has PHASES phases, in which every PHASES-th vertex moves. Positions are only read during
// a phase, and only written between phases, so the result does not depend on thread order.
__device__ inline void queue_moves(int v, const long long* edges, const int* tails, const unsigned* rates,
                                   const float* positions, int n, int* queue, unsigned seed, int epoch,
                                   float alpha) {
    float here[DIMS];
    for (int axis = 0; axis < DIMS; ++axis) here[axis] = positions[v * DIMS + axis];
    visit<true>(here, v, edges[v], edges[v + 1], tails, rates, positions, n, queue, seed, epoch, alpha);
    for (int axis = 0; axis < DIMS; ++axis)
        atomicAdd(queue + v * DIMS + axis, __float2int_rn((here[axis] - positions[v * DIMS + axis]) * UNITS));
}

__device__ inline float step_size(float learning_rate, int epoch, int epochs) {
    return learning_rate * (1.f - (float)(epoch - 1) / epochs);
}

// A block is a fit, with its positions and its queue in shared memory.
extern "C" __global__ void __launch_bounds__(MOST_THREADS) fit(BATCH, float* layouts) {
    const int graph = blockIdx.x / n_seeds, lane = blockIdx.x % n_seeds;
    const int n = (int)(firsts[graph + 1] - firsts[graph]), epochs = all_epochs[graph];
    const long long base = (firsts[graph] * n_seeds + (long long)lane * n) * DIMS;
    const long long* edges = edge_firsts + firsts[graph];
    const unsigned seed = seeds[lane];
    extern __shared__ float memory[];
    float* positions = memory;
    int* queue = (int*)(memory + n * DIMS);
    for (int i = threadIdx.x; i < n * DIMS; i += blockDim.x) {
        positions[i] = layouts[base + i];
        queue[i] = 0;
    }
    __syncthreads();
    for (int epoch = 1; epoch < epochs; ++epoch) {
        const float alpha = step_size(learning_rate, epoch, epochs);
        for (int phase = 0; phase < PHASES; ++phase) {
            for (int v = threadIdx.x * PHASES + phase; v < n; v += blockDim.x * PHASES)
                queue_moves(v, edges, tails, rates, positions, n, queue, seed, epoch, alpha);
            __syncthreads();
            for (int i = threadIdx.x; i < n * DIMS; i += blockDim.x) {
                positions[i] += queue[i] / UNITS;
                queue[i] = 0;
            }
            __syncthreads();
        }
    }
    for (int i = threadIdx.x; i < n * DIMS; i += blockDim.x) layouts[base + i] = positions[i];
}

// One phase of a batch of one graph. Blocks go seed by seed, so that the layout from which negative
// samples are being drawn at random stays in the L2 cache.
extern "C" __global__ void grid_move(BATCH, const float* layouts, int* queues, int epoch, int phase) {
    const int n = (int)firsts[1], blocks = gridDim.x / n_seeds, lane = blockIdx.x / blocks;
    const int v = (blockIdx.x % blocks * blockDim.x + threadIdx.x) * PHASES + phase;
    const long long base = (long long)lane * n * DIMS;
    if (v < n)
        queue_moves(v, edge_firsts, tails, rates, layouts + base, n, queues + base, seeds[lane], epoch,
                    step_size(learning_rate, epoch, all_epochs[0]));
}

extern "C" __global__ void grid_settle(float* layouts, int* queues, long long size) {
    const long long stride = (long long)gridDim.x * blockDim.x;
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < size; i += stride)
        if (const int queued = queues[i]) {
            layouts[i] += queued / UNITS;
            queues[i] = 0;
        }
}

// Queries do not see one another, so each goes through all its epochs in registers. A fit has `pieces` blocks.
extern "C" __global__ void __launch_bounds__(MOST_THREADS)
    transform(BATCH, float* layouts, const long long* fixed_firsts, const float* fixed, int pieces) {
    const int graph = blockIdx.x / pieces / n_seeds, lane = blockIdx.x / pieces % n_seeds;
    const int m = (int)(firsts[graph + 1] - firsts[graph]), epochs = all_epochs[graph];
    const int n = (int)(fixed_firsts[graph + 1] - fixed_firsts[graph]);
    const int v = blockIdx.x % pieces * blockDim.x + threadIdx.x;
    if (v >= m) return;
    float* positions = layouts + (firsts[graph] * n_seeds + (long long)lane * m) * DIMS;
    const float* others = fixed + (fixed_firsts[graph] * n_seeds + (long long)lane * n) * DIMS;
    const long long* edges = edge_firsts + firsts[graph];
    float here[DIMS];
    for (int axis = 0; axis < DIMS; ++axis) here[axis] = positions[v * DIMS + axis];
    for (int epoch = 1; epoch < epochs; ++epoch)
        visit<false>(here, v, edges[v], edges[v + 1], tails, rates, others, n, nullptr, seeds[lane], epoch,
                     step_size(learning_rate, epoch, epochs));
    for (int axis = 0; axis < DIMS; ++axis) positions[v * DIMS + axis] = here[axis];
}
