// A key holds a similarity, then the kind of the text that it belongs to, then that text's fold.
// So among equal similarities, rivals and rewrites are sorted before allies.
using Key = long long;
constexpr int FOLD_BITS = 7, LABEL_BITS = 9;
constexpr int RIVAL = 0, REWRITE = 1, ALLY = 2, IGNORED = 3;
constexpr Key PADDING = 0x7fffffffffffffffLL;  // sorts last, and is of the kind IGNORED

// One block per (model, text), with `padded` keys of shared memory, a power of two. It sorts the text's row of
// the similarities (models, n, n). Then thread f walks up the row without fold f, and thread `count` with all.
// Gives shares (models, n, 2, count + 1): how often an ally is nearer than a rival, and than a rewrite.
extern "C" __global__ void ally_shares(const float* similarities, const int* styles, const int* contents,
                                       const int* folds, int n, int padded, int count, float* shares) {
    extern __shared__ Key keys[];
    const int text = blockIdx.x % n, left_out = threadIdx.x;
    const float* row = similarities + (long long)blockIdx.x * n;
    for (int j = threadIdx.x; j < padded; j += blockDim.x) {
        keys[j] = PADDING;
        if (j >= n) continue;
        const int kind = 2 * (styles[j] == styles[text]) + (contents[j] == contents[text]);
        keys[j] = (Key)row[j] * (1 << LABEL_BITS) + (kind << FOLD_BITS) + folds[j];
    }
    __syncthreads();
    for (int size = 2; size <= padded; size *= 2)  // a bitonic sort
        for (int stride = size / 2; stride > 0; stride /= 2) {
            for (int pair = threadIdx.x; pair < padded / 2; pair += blockDim.x) {
                const int low = 2 * pair - (pair & (stride - 1)), high = low + stride;
                const Key first = keys[low], second = keys[high];
                if ((first > second) == ((low & size) == 0)) keys[low] = second, keys[high] = first;
            }
            __syncthreads();
        }
    if (left_out > count) return;

    // An ally wins two halves from each text under it, and one from each that ties with it.
    int allies = 0, seen[2] = {}, under[2] = {}, halves[2] = {};
    Key level = PADDING;
    for (int j = 0; j < n; ++j) {
        const Key key = keys[j];
        const int kind = key >> FOLD_BITS & IGNORED, fold = key & ((1 << FOLD_BITS) - 1);
        if (key >> LABEL_BITS != level) level = key >> LABEL_BITS, under[0] = seen[0], under[1] = seen[1];
        if (fold == left_out) continue;
        seen[0] += kind == RIVAL, seen[1] += kind == REWRITE;
        if (kind == ALLY) ++allies, halves[0] += under[0] + seen[0], halves[1] += under[1] + seen[1];
    }
    for (int kind = RIVAL; kind <= REWRITE; ++kind) {
        const int pairs = folds[text] == left_out ? 0 : allies * seen[kind];
        shares[(2LL * blockIdx.x + kind) * (count + 1) + left_out] = pairs ? halves[kind] / (2.0 * pairs) : -1;
    }
}
