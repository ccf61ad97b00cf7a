/* Functions whose arguments and results travel in each of the ways that the ABI has. */
#include <stdint.h>

typedef struct { float x, y; double weight; } Floats;
typedef struct { int8_t tag; double value; } Mixed;
typedef union { double real; int64_t whole; } Either;
typedef struct { Mixed inner; int64_t count; } Nested;

Floats swap(Floats given) { return (Floats){given.y, given.x, -given.weight}; }
double scale(int32_t factor, Mixed given) { return factor * (given.tag + given.value); }
int64_t whole(Either given) { return given.whole; }
Nested wrap(Mixed inner, int64_t count) { return (Nested){inner, count}; }
int8_t negate(int8_t given) { return -given; }
uint64_t invert(uint64_t given) { return ~given; }
float half(float given) { return given / 2; }
