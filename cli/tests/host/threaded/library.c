#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

#define SAME(name, type) type name(type value) { return value; }
SAME(same_u8, uint8_t) SAME(same_u16, uint16_t) SAME(same_u32, uint32_t) SAME(same_u64, uint64_t)
SAME(same_i8, int8_t) SAME(same_i16, int16_t) SAME(same_i32, int32_t) SAME(same_i64, int64_t)
SAME(same_float, float) SAME(same_double, double) SAME(same_pointer, void *)

double mixed(int8_t a, float b, uint16_t c, double d) { return a + 10 * b + 100 * c + 1000 * d; }
long spilled(long a, long b, long c, long d, long e, long f, long g, long h, int8_t i) {
    return a + b + c + d + e + f + 10 * g + 100 * h + 1000 * i;
}

typedef struct { int8_t tag; double weight; } Small;
typedef struct { int16_t count; Small small; int32_t last; } Large;
Small heavier(Small it) { it.weight *= 2; return it; }
Large swapped(Large it) { return (Large){it.last, heavier(it.small), it.count}; }

static _Atomic int is_open;
int wait_for_gate(void) { while (!is_open) usleep(500); is_open = 0; return 5; }
void open_gate(void) { is_open = 1; }

typedef int (*Unary)(int);
int call(Unary back, int n) { return back(n) + 1; }
int sum(Unary back, int count) { int total = 0; while (count) total += back(count--); return total; }
int forever(Unary back) { for (;;) back(0); }
double weigh(Small (*back)(Small, float)) { return back((Small){3, 1.5}, 4).weight; }

enum { THREADS = 4 };
static pthread_t threads[THREADS];
static _Atomic int total;
static void *add_sum(void *back) { total += sum((Unary)back, 10); return 0; }
int start_threads(Unary back) {
    total = 0;
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], 0, add_sum, (void *)back);
    return THREADS;
}
int join_threads(void) {
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0);
    return total;
}
