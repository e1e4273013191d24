#include <algorithm>
#include <random>
#include <vector>

#include "work.h"

unsigned long random_median(int count)
{
    std::vector<unsigned> numbers(count);
    std::generate(numbers.begin(), numbers.end(), std::minstd_rand());
    std::sort(numbers.begin(), numbers.end());
    return numbers[count / 2];
}
