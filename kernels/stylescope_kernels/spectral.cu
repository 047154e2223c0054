// One step of Chebyshev's recurrence on a block of `width` vectors, stored [vertex][vector]. A thread is
// one vertex of one vector, so a warp reads whole rows. The new block replaces the one before last.
extern "C" __global__ void chebyshev_step(const long long* edge_firsts, const int* tails, const float* weights,
                                          const float* last, float* before, int n, int width, float scale,
                                          float shift, float memory) {
    const long long place = (long long)blockIdx.x * blockDim.x + threadIdx.x, vertex = place / width;
    if (vertex >= n) return;
    const float* column = last + place % width;
    float sum = 0.f;
    for (long long edge = edge_firsts[vertex]; edge < edge_firsts[vertex + 1]; ++edge)
        sum += weights[edge] * column[(long long)tails[edge] * width];
    before[place] = scale * (sum - shift * last[place]) - memory * before[place];
}
