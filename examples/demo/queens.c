#include "work.h"

/* Each argument has one bit for every column of the next row that is attacked in that way. */
static long place_queens(unsigned board, unsigned columns, unsigned rising, unsigned falling)
{
    if (columns == board)
        return 1;
    long solutions = 0;
    for (unsigned safe = board & ~(columns | rising | falling); safe; safe &= safe - 1) {
        unsigned queen = safe & -safe;
        solutions += place_queens(board, columns | queen, (rising | queen) << 1, (falling | queen) >> 1);
    }
    return solutions;
}

long count_queens(int size)
{
    return place_queens((1U << size) - 1, 0, 0, 0);
}
