/* Functions that call back, and some for an Alien to call. */
#include <pthread.h>

typedef long (*unary)(long);
typedef struct { long a, b, c; } triple;

long call(unary f, long n) { return f(n) + 1; }
void forever(unary f) { for (;;) f(0); }

double crowded(double (*f)(long, long, long, long, long, long, long, long, long, double, double)) {
    return 2 * f(1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5, 0.25);
}

long sum_of_triple(triple (*f)(void)) { triple t = f(); return t.a + t.b + t.c; }

/* It writes before the callback and after it, and reads what the callback wrote. */
char *share(char *bytes, char *same, unary f) {
    bytes[0] = 1;
    f((long)bytes);
    same[3] = bytes[1] + bytes[2];
    return bytes + 3;
}

static unary kept;
static void *call_kept(void *answer) { *(long *)answer = kept(1); return 0; }
long on_a_thread(unary f) {
    pthread_t thread;
    long answer;
    kept = f;
    pthread_create(&thread, 0, call_kept, &answer);
    pthread_join(thread, 0);
    return answer;
}

double weigh(long a, double x, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    return x + a + b + c + d + e + f + g + h + 100 * i + 1000 * j;
}
float third(double x) { return x / 3; }
