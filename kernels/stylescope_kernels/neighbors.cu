constexpr int TILE = 64;  // a block's share of the distance matrix is TILE x TILE
constexpr int SIDE = 16;  // its threads form a SIDE x SIDE square
constexpr int EACH = TILE / SIDE;

// Sums squared differences, not the expanded square, so close points keep their precision and
// equal points are at exactly zero. A thread owns EACH x EACH results.
extern "C" __global__ void squared_distances(const float* queries, const float* points, int first,
                                             int rows, int n, int dims, float* tile) {
    __shared__ float left[SIDE][TILE + 1], right[SIDE][TILE + 1];
    const int across = (n + TILE - 1) / TILE;
    const int row0 = blockIdx.x / across * TILE, column0 = blockIdx.x % across * TILE;
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    float sums[EACH][EACH] = {};
    for (int axis0 = 0; axis0 < dims; axis0 += SIDE) {
        const int axis = axis0 + x;
        for (int i = y; i < TILE; i += SIDE) {
            const long long row = row0 + i, column = column0 + i;
            left[x][i] = axis < dims && row < rows ? queries[(first + row) * dims + axis] : 0.f;
            right[x][i] = axis < dims && column < n ? points[column * dims + axis] : 0.f;
        }
        __syncthreads();
        for (int k = 0; k < SIDE; ++k)
            for (int i = 0; i < EACH; ++i)
                for (int j = 0; j < EACH; ++j) {
                    const float step = left[k][y + i * SIDE] - right[k][x + j * SIDE];
                    sums[i][j] += step * step;
                }
        __syncthreads();
    }
    for (int i = 0; i < EACH; ++i)
        for (int j = 0; j < EACH; ++j) {
            const long long row = row0 + y + i * SIDE, column = column0 + x + j * SIDE;
            if (row < rows && column < n) tile[row * n + column] = sums[i][j];
        }
}

// One block per query. A key holds a distance above an index, so the least key is the nearest point
// and, of equals, the earliest. Each round takes the least key that is not yet taken.
extern "C" __global__ void select_nearest(const float* tile, int n, int count, int* indices,
                                          float* squares) {
    __shared__ unsigned long long least;
    const long long row = blockIdx.x;
    unsigned long long open = 0;
    for (int place = 0; place < count; ++place) {
        if (threadIdx.x == 0) least = ~0ull;
        __syncthreads();
        unsigned long long mine = ~0ull;
        for (unsigned j = threadIdx.x; j < n; j += blockDim.x) {
            const unsigned long long key = (unsigned long long)__float_as_uint(tile[row * n + j]) << 32 | j;
            if (key >= open && key < mine) mine = key;
        }
        atomicMin(&least, mine);
        __syncthreads();
        open = least + 1;
        if (threadIdx.x == 0) {
            indices[row * count + place] = (int)(least & 0xffffffffu);
            squares[row * count + place] = __uint_as_float((unsigned)(least >> 32));
        }
        __syncthreads();
    }
}
