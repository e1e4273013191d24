#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* In C: how many ways `size` queens fit on a board of that size. */
long count_queens(int size);

/* In C++: the median of the first `count` numbers of a fixed random sequence. */
unsigned long random_median(int count);

#ifdef __cplusplus
}
#endif
