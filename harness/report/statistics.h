#ifndef HARNESS_REPORT_STATISTICS_H
#define HARNESS_REPORT_STATISTICS_H

/* A time for each run, in which NaN is one that was not measured. Zeroed, it is empty. */
typedef struct series {
    int count, capacity;
    double *values; /* for the owner to free */
} series;

/* Of the measured values. Without any, `count` is 0 and the rest NaN. */
typedef struct statistics {
    int count;
    double first, min, max, avg, std, median, p95; /* std is the population's */
} statistics;

void series_add(series *times, double value);
statistics series_statistics(const series *times);
double series_average(const series *times);

/* Half the width of the 99% confidence interval of the average; NaN for fewer than two values. */
double series_noise(const series *times);

#endif
