#include "report/statistics.h"

#include "files/support.h"

#include <math.h>
#include <stdlib.h>

void series_add(series *times, double value)
{
    if (times->count == times->capacity) {
        times->capacity = 2 * times->capacity + 16;
        times->values = reallocate(times->values, times->capacity, sizeof *times->values);
    }
    times->values[times->count++] = value;
}

double series_average(const series *times)
{
    double sum = 0;
    int count = 0;
    for (int i = 0; i < times->count; i++)
        if (!isnan(times->values[i])) {
            sum += times->values[i];
            count++;
        }
    return count ? sum / count : NAN;
}

static int compare_numbers(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Between the two nearest values, as NumPy has it. */
static double quantile(const double *sorted, int count, double share)
{
    const double position = share * (count - 1), below = sorted[(int)floor(position)];
    return below + (position - floor(position)) * (sorted[(int)ceil(position)] - below);
}

statistics series_statistics(const series *times)
{
    statistics result = {0, NAN, NAN, NAN, series_average(times), NAN, NAN, NAN};
    double *measured = allocate(times->count, sizeof *measured), squares = 0;
    for (int i = 0; i < times->count; i++)
        if (!isnan(times->values[i])) {
            measured[result.count++] = times->values[i];
            squares += pow(times->values[i] - result.avg, 2);
        }
    if (result.count) {
        result.first = measured[0];
        qsort(measured, result.count, sizeof *measured, compare_numbers);
        result.min = measured[0];
        result.max = measured[result.count - 1];
        result.std = sqrt(squares / result.count);
        result.median = quantile(measured, result.count, 0.5);
        result.p95 = quantile(measured, result.count, 0.95);
    }
    free(measured);
    return result;
}

/* The 99.5% point of Student's t: a table, then its series in 1 / degrees, good to 0.5%. */
static double student_t(int degrees)
{
    static const double FIRST[] = {63.657, 9.925, 5.841, 4.604, 4.032,
                                   3.707,  3.499, 3.355, 3.250, 3.169};
    return degrees <= COUNT_OF(FIRST) ? FIRST[degrees - 1]
                                      : 2.576 + (4.917 + 8.835 / degrees) / degrees;
}

double series_noise(const series *times)
{
    const statistics all = series_statistics(times);
    return all.count < 2 ? NAN : student_t(all.count - 1) * all.std / sqrt(all.count - 1);
}
