// Series and features are stored [row][text]. A cell is one (series, feature).

// One thread per pair of bundles (a, b) and cell: the sum of products if a's texts had b's features.
// `bundles` is (count, size).
extern "C" __global__ void bundle_products(const double* series, const double* features, int n_series,
                                           int n_features, int n, const int* bundles, int count, int size,
                                           double* products) {
    const long long place = grid_thread(), pair = place / (n_series * n_features);
    if (pair >= count * count) return;
    const double *xs = series + place / n_features % n_series * n, *ys = features + place % n_features * n;
    const int *own = bundles + pair / count * size, *other = bundles + pair % count * size;
    double sum = 0;
    for (int member = 0; member < size; ++member) sum += xs[own[member]] * ys[other[member]];
    products[place] = sum;
}

// One thread per (draw, cell) adds the products of that draw's order of the bundles.
extern "C" __global__ void add_shuffles(const double* products, const unsigned char* orders, int draws, int count,
                                        int cells, double* sums) {
    const long long place = grid_thread(), draw = place / cells;
    if (draw >= draws) return;
    double sum = sums[place];
    for (long long a = 0; a < count; ++a) sum += products[(a * count + orders[draw * count + a]) * cells + place % cells];
    sums[place] = sum;
}
