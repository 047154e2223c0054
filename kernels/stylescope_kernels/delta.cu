constexpr int TILE = 32;  // a block's share of the matrix is TILE x TILE
constexpr int SIDE = 16;  // its threads form a SIDE x SIDE square
constexpr int EACH = TILE / SIDE;

// Sums |a - b|, or its square, over the words: in double and in word order, so reruns agree and the
// matrix is exactly symmetric. With `mirror`, blocks below the diagonal rest and the others write both halves.
extern "C" __global__ void sum_differences(const double* left, const double* right, int rows, int columns,
                                           int words, int squared, int mirror, double* result) {
    __shared__ double a[SIDE][TILE + 1], b[SIDE][TILE + 1];
    const int across = (columns + TILE - 1) / TILE;
    const long long row0 = blockIdx.x / across * TILE, column0 = blockIdx.x % across * TILE;
    if (mirror && column0 < row0) return;
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    double sums[EACH][EACH] = {};
    for (int word0 = 0; word0 < words; word0 += SIDE) {
        const int word = word0 + x;
        for (int i = y; i < TILE; i += SIDE) {
            a[x][i] = word < words && row0 + i < rows ? left[(row0 + i) * words + word] : 0.0;
            b[x][i] = word < words && column0 + i < columns ? right[(column0 + i) * words + word] : 0.0;
        }
        __syncthreads();
        for (int k = 0; k < SIDE; ++k)
            for (int i = 0; i < EACH; ++i)
                for (int j = 0; j < EACH; ++j) {
                    const double step = a[k][y + i * SIDE] - b[k][x + j * SIDE];
                    sums[i][j] += squared ? step * step : fabs(step);
                }
        __syncthreads();
    }
    for (int i = 0; i < EACH; ++i)
        for (int j = 0; j < EACH; ++j) {
            const long long row = row0 + y + i * SIDE, column = column0 + x + j * SIDE;
            if (row >= rows || column >= columns) continue;
            result[row * columns + column] = sums[i][j];
            if (mirror && column0 > row0) result[column * columns + row] = sums[i][j];
        }
}
