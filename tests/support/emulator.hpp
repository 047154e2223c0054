// Just enough of CUDA to run the project's .cu files on one CPU thread. Blocks run one after another.
// A block's threads are fibres that give way at each barrier, in forward or in reverse order.
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)
#define __powf(x, y) exp2f((y) * log2f(x))

static struct { unsigned x; } threadIdx, blockIdx, blockDim, gridDim;

template <class To, class From> To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
inline unsigned __float_as_uint(float x) { return same_bits<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return same_bits<float>(x); }
inline double __longlong_as_double(long long x) { return same_bits<double>(x); }
inline int __float2int_rn(float x) { return (int)lrintf(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
inline int atomicAdd(int* to, int x) { return (*to += x) - x; }
inline void atomicMin(unsigned long long* to, unsigned long long x) { if (x < *to) *to = x; }

namespace emulator {
constexpr int STACK = 1 << 15, FIBRES = 1024;
struct Fibre { jmp_buf place; bool made, done; };
static Fibre fibres[FIBRES];
static jmp_buf scheduler;
static std::function<void()> body;
static void* dynamic_shared;

__attribute__((noinline)) static void give_way() {
    if (!_setjmp(fibres[threadIdx.x].place)) _longjmp(scheduler, 1);
}

static void live() {
    for (;;) {
        body();
        fibres[threadIdx.x].done = true;
        give_way();
    }
}

__attribute__((noinline)) static void resume(Fibre& fibre) {
    if (_setjmp(scheduler)) return;
    if (fibre.made) _longjmp(fibre.place, 1);
    fibre.made = true;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = malloc(STACK);
    context.uc_stack.ss_size = STACK;
    makecontext(&context, live, 0);
    setcontext(&context);
}

// False if some of a block's threads wait at a barrier that the others never reach.
static bool run_block(bool reverse) {
    for (unsigned t = 0; t < blockDim.x; ++t) fibres[t].done = false;
    unsigned done = 0;
    while (done == 0)
        for (unsigned t = 0; t < blockDim.x; ++t) {
            threadIdx.x = reverse ? blockDim.x - 1 - t : t;
            resume(fibres[threadIdx.x]);
            done += fibres[threadIdx.x].done;
        }
    return done == blockDim.x;
}

// A parameter's type as NumPy spells it, with a star for a pointer.
template <class T> std::string spell() {
    using Value = std::remove_cv_t<std::remove_pointer_t<T>>;
    const char* kind = std::is_floating_point_v<Value> ? "f" : std::is_signed_v<Value> ? "i" : "u";
    return kind + std::to_string(sizeof(Value)) + (std::is_pointer_v<T> ? "* " : " ");
}

template <class... T, size_t... I> void call(void (*kernel)(T...), void** values, std::index_sequence<I...>) {
    kernel(*static_cast<T*>(values[I])...);
}

template <class... T>
const char* launch(void (*kernel)(T...), const char* types, void** values, int blocks, int threads,
                   void* shared, bool reverse) {
    static std::string expected;
    expected = (spell<T>() + ...);
    if (expected != types) return expected.c_str();
    body = [=] { call(kernel, values, std::index_sequence_for<T...>()); };
    dynamic_shared = shared;
    blockDim.x = threads;
    gridDim.x = blocks;
    for (int block = 0; block < blocks; ++block) {
        blockIdx.x = reverse ? blocks - 1 - block : block;
        if (!run_block(reverse)) return "a barrier that every thread reaches";
    }
    return nullptr;
}
}  // namespace emulator

inline void __syncthreads() { emulator::give_way(); }

#define EXPORT(kernel)                                                                                  \
    extern "C" const char* launch_##kernel(const char* types, void** values, int blocks, int threads,   \
                                           void* shared, int reverse) {                                 \
        return emulator::launch(kernel, types, values, blocks, threads, shared, reverse);               \
    }
